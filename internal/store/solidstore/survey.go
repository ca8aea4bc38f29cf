package solidstore

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/sparql"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/pod"
)

// expectation is what a journal knows about the subjects of its writes.
type expectation struct {
	// triples has those that were there before or are written, with true for those that are to stay. counts has how many are to stay for
	// each subject.
	triples map[rdf.Triple]bool
	counts  map[rdf.Term]int
}

func (j *journal) expect() *expectation {
	if j.expectation != nil {
		return j.expectation
	}
	e := &expectation{setOf(j.Before, itself), map[rdf.Term]int{}}
	for _, w := range j.Writes {
		whole := w.whole()
		for _, t := range slices.Concat(whole.Deletes, whole.Inserts) {
			e.counts[t.Subject], e.triples[t] = 0, true
		}
		for _, t := range whole.Deletes {
			e.triples[t] = false
		}
	}
	for t, stays := range e.triples {
		if _, written := e.counts[t.Subject]; written && stays {
			e.counts[t.Subject]++
		}
	}
	j.expectation = e
	return e
}

// survey has what the query reads about each subject of a journal's writes.
type survey map[rdf.Term]subject

type subject struct {
	// triples are those that the subject has now, and news those of them that the journal does not know. expected is how many it should
	// have by the journal.
	triples, news []rdf.Triple
	expected      int
}

func (s *openTable) survey(j *journal, documents ...*pod.Document) survey {
	found, planned := survey{}, j.expect()
	patterns := s.settings.Query.Patterns()
	fits := func(node sparql.Node, term rdf.Term) bool { return !node.Term.Bound() || node.Term == term }
	for _, document := range documents {
		for _, t := range document.Triples {
			expected, written := planned.counts[t.Subject]
			if !written || !slices.ContainsFunc(patterns, func(p sparql.Pattern) bool {
				reads := fits(p.Predicate, t.Predicate) || slices.Contains(p.Alternatives, t.Predicate)
				return reads && fits(p.Subject, t.Subject) && fits(p.Object, t.Object)
			}) {
				continue
			}
			about := found[t.Subject]
			if _, known := planned.triples[t]; !known {
				about.news = append(about.news, t)
			}
			found[t.Subject] = subject{append(about.triples, t), about.news, expected}
		}
	}
	return found
}

func (found survey) all() (triples []rdf.Triple) {
	for _, about := range found {
		triples = append(triples, about.triples...)
	}
	return triples
}

func subjectsOf(whole rdf.Change) map[rdf.Term]bool {
	return setOf(slices.Concat(whole.Deletes, whole.Inserts), func(t rdf.Triple) rdf.Term { return t.Subject })
}

// news returns what others have added to a write's subjects.
func (found survey) news(w *write) (news []rdf.Triple) {
	for node := range subjectsOf(w.whole()) {
		news = append(news, found[node].news...)
	}
	return news
}

// orphans returns the triples that a write has added to a subject which has since lost all its others. Deleting them loses nothing that
// was there before the write.
func (found survey) orphans(w *write) map[rdf.Triple]bool {
	whole := w.whole()
	replaced := propertiesOf(whole.Deletes)
	added := setOf(keep(whole.Inserts, func(t rdf.Triple) bool { return !replaced[propertyOf(t)] }), itself)
	var orphans []rdf.Triple
	for node := range subjectsOf(whole) {
		if about := found[node]; len(about.triples) < about.expected &&
			!slices.ContainsFunc(about.triples, func(t rdf.Triple) bool { return !added[t] }) {
			orphans = append(orphans, about.triples...)
		}
	}
	return setOf(orphans, itself)
}

// property is a subject and a predicate, whose objects are the values of one cell.
type property [2]rdf.Term

func propertyOf(t rdf.Triple) property { return property{t.Subject, t.Predicate} }

func propertiesOf(triples []rdf.Triple) map[property]bool { return setOf(triples, propertyOf) }

func itself(t rdf.Triple) rdf.Triple { return t }

func isValue(t rdf.Triple) bool { return t.Object.Kind == rdf.Literal }

func setOf[T comparable](triples []rdf.Triple, part func(rdf.Triple) T) map[T]bool {
	set := make(map[T]bool, len(triples))
	for _, t := range triples {
		set[part(t)] = true
	}
	return set
}

func keep(triples []rdf.Triple, wanted func(rdf.Triple) bool) []rdf.Triple {
	return slices.DeleteFunc(slices.Clone(triples), func(t rdf.Triple) bool { return !wanted(t) })
}
