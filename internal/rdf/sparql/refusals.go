package sparql

import "strings"

// refusedFeature is a feature of SPARQL that is left out, and what to do without it.
type refusedFeature struct {
	name   string // with %s for the keyword
	advice string
}

const (
	useSheet = "select the rows, and sum them up with a formula on another tab"
	usePlain = "use plain triple patterns"
)

// refusedFeatures are found by the keyword or symbol that starts them.
var refusedFeatures = func() map[string]refusedFeature {
	byKeyword := map[string]refusedFeature{}
	for keywords, r := range map[string]refusedFeature{
		"CONSTRUCT ASK DESCRIBE":                                  {"%s", "write a SELECT query"},
		"INSERT DELETE WITH LOAD CLEAR DROP CREATE ADD MOVE COPY": {"the update %s", "write a SELECT query"},
		"FROM GRAPH SERVICE": {"%s", "list the documents as resources, " +
			"which are queried as one graph"},
		"LATERAL":                {"%s", usePlain},
		"SUM MIN MAX AVG SAMPLE": {"the aggregate %s", useSheet},
		"NOW RAND UUID STRUUID BNODE": {"the function %s", "its value would change at every reading, " +
			"so use a constant"},
		"<< {| ~ TRIPLE ISTRIPLE SUBJECT PREDICATE OBJECT": {"RDF-star (%s)", usePlain},
	} {
		for keyword := range strings.FieldsSeq(keywords) {
			byKeyword[keyword] = refusedFeature{strings.Replace(r.name, "%s", keyword, 1), r.advice}
		}
	}
	return byKeyword
}()

func (l *lexer) refuse(at int, name, advice string) {
	l.fail(at, "%s is not supported; %s", name, advice)
}

// refuseFeature fails if the next lexeme starts a feature that is left out.
func (l *lexer) refuseFeature() {
	if r, refused := refusedFeatures[strings.ToUpper(l.next.text)]; refused {
		l.refuse(l.next.at, r.name, r.advice)
	}
}
