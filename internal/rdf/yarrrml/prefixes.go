package yarrrml

import (
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/rdf"
)

// predefined are the prefixes of RDFa's initial context, which YARRRML gives every file.
var predefined = map[string]string{
	"as":      "https://www.w3.org/ns/activitystreams#",
	"cat":     "http://www.w3.org/ns/dcat#",
	"cc":      "http://creativecommons.org/ns#",
	"cnt":     "http://www.w3.org/2008/content#",
	"ctag":    "http://commontag.org/ns#",
	"dc":      "http://purl.org/dc/terms/",
	"dc11":    "http://purl.org/dc/elements/1.1/",
	"dcat":    "http://www.w3.org/ns/dcat#",
	"dcterms": "http://purl.org/dc/terms/",
	"dqv":     "http://www.w3.org/ns/dqv#",
	"duv":     "https://www.w3.org/TR/vocab-duv#",
	"earl":    "http://www.w3.org/ns/earl#",
	"foaf":    "http://xmlns.com/foaf/0.1/",
	"gldp":    "http://www.w3.org/ns/people#",
	"gr":      "http://purl.org/goodrelations/v1#",
	"grddl":   "http://www.w3.org/2003/g/data-view#",
	"ht":      "http://www.w3.org/2006/http#",
	"ical":    "http://www.w3.org/2002/12/cal/icaltzd#",
	"ldp":     "http://www.w3.org/ns/ldp#",
	"ma":      "http://www.w3.org/ns/ma-ont#",
	"oa":      "http://www.w3.org/ns/oa#",
	"og":      "http://ogp.me/ns#",
	"org":     "http://www.w3.org/ns/org#",
	"owl":     "http://www.w3.org/2002/07/owl#",
	"prov":    "http://www.w3.org/ns/prov#",
	"ptr":     "http://www.w3.org/2009/pointers#",
	"qb":      "http://purl.org/linked-data/cube#",
	"rdf":     rdf.RDF,
	"rdfa":    "http://www.w3.org/ns/rdfa#",
	"rdfs":    "http://www.w3.org/2000/01/rdf-schema#",
	"rev":     "http://purl.org/stuff/rev#",
	"rif":     "http://www.w3.org/2007/rif#",
	"rr":      "http://www.w3.org/ns/r2rml#",
	"schema":  "http://schema.org/",
	"sd":      "http://www.w3.org/ns/sparql-service-description#",
	"sioc":    "http://rdfs.org/sioc/ns#",
	"skos":    "http://www.w3.org/2004/02/skos/core#",
	"skosxl":  "http://www.w3.org/2008/05/skos-xl#",
	"sosa":    "http://www.w3.org/ns/sosa/",
	"ssn":     "http://www.w3.org/ns/ssn/",
	"time":    "http://www.w3.org/2006/time#",
	"v":       "http://rdf.data-vocabulary.org/#",
	"vcard":   "http://www.w3.org/2006/vcard/ns#",
	"void":    "http://rdfs.org/ns/void#",
	"wdr":     "http://www.w3.org/2007/05/powder#",
	"wdrs":    "http://www.w3.org/2007/05/powder-s#",
	"xhv":     "http://www.w3.org/1999/xhtml/vocab#",
	"xml":     "http://www.w3.org/XML/1998/namespace",
	"xsd":     rdf.XSD,
}

// maxNamespaceBytes bounds the text that a short name can stand for.
const maxNamespaceBytes = 1000

func namespace(v value) (string, error) {
	iri, err := v.Word()
	if err == nil && (!rdf.IsIRI(iri) || len(iri) > maxNamespaceBytes) {
		err = v.Failf(
			"must be an absolute IRI of at most %d bytes, without angle brackets, such as https://example.com/terms#",
			maxNamespaceBytes,
		)
	}
	return iri, err
}

// prefixed does not match "Note: text", nor a colon after a backslash or a column.
var prefixed = lazy.Regexp(`(?s)^([\pL\pN_.-]*):($|\S.*)`)

// expand returns a template's parts, with its prefix written out. In a literal, an unknown prefix is just text.
func (r *reader) expand(v value, text string, isIRI bool) ([]Part, error) {
	match := prefixed().FindStringSubmatch(text)
	if match == nil || strings.HasPrefix(match[2], "//") {
		return split(v, text)
	}
	prefix, rest := match[1], match[2]
	start, declared := r.prefixes[prefix]
	switch {
	case declared:
		parts, err := split(v, rest)
		if len(parts) > 0 && parts[0].Column == "" {
			start, parts = start+parts[0].Text, parts[1:]
		}
		return append([]Part{{Text: start}}, parts...), err
	case isIRI && !rdf.IsBareScheme(prefix):
		return nil, v.Failf(
			`has the prefix %q, which is not declared; add it under prefixes or, if it is a URL scheme, write \: for its colon`,
			prefix,
		)
	}
	return split(v, text)
}
