package sparql

// The grammar of the generated queries. In a rule, % and a letter stands for:
//
//	N T B W D R X  an expression: a number, a text, a boolean, a dateTime, a date, a resource, anything
//	n t b w d r x  a constant of that type
//	1 … 7          a variable for each of those types, in the same order
//	S O            a subject, and an object that is a resource
//	P G F V        triple patterns, the inside of a group, a condition, the rest of a VALUES clause
//	E              anything but a text in a language
//	U              a new name
//	z c            a date that is close to the others, with or without a zone, and a text that spells a date or a time
//	C Y            a cast to a date or a time, and its argument
//	A J H          a COUNT, a GROUP_CONCAT, and the rest of a HAVING clause
//	I              the inside of an EXISTS

const types = "NTBWDRX"

// constants are spelled as Oxigraph spells them.
var constants = map[byte][]string{
	'n': {
		`0`, `1`, `2`, `3`, `-1`, `10`, `1.5`, `-2.5`, `0.25`, `"2"^^xsd:decimal`,
		`"1"^^xsd:double`, `"2.5"^^xsd:double`, `"-0.75"^^xsd:double`, `"0.5"^^xsd:float`, `"3"^^xsd:float`,
	},
	't': {
		`""`, `"a"`, `'ab'`, `"Ab c"`, `"abab"`, `"ab"@en`, `"b"@en`, `"a"@en-GB`, `"é😀ß"@de`, `"a"^^xsd:string`,
		`"12"`, `"1.5"`, `"true"`, `"en"`, `"""a "b"` + "\n" + `c"""`, `'''it's'''`, `"\u00E9\t\\\U0001F600/~"`,
	},
	'b': {`true`, `false`},
	'w': {
		`"2024-02-29T23:30:00Z"^^xsd:dateTime`, `"2024-03-01T01:30:00+02:00"^^xsd:dateTime`, `"2024-02-29T23:30:00.25Z"^^xsd:dateTime`,
		`"1999-12-31T08:07:06.5"^^xsd:dateTime`, `"2024-02-29T20:00:09-05:30"^^xsd:dateTime`,
	},
	'd': {`"2024-02-29"^^xsd:date`, `"1999-12-31"^^xsd:date`, `"2010-06-15Z"^^xsd:date`, `"2010-06-15+02:00"^^xsd:date`},
	'z': {`"2010-06-15"^^xsd:date`, `"2010-06-15Z"^^xsd:date`, `"2010-06-16+10:00"^^xsd:date`, `"2010-06-16+09:00"^^xsd:date`},
	'c': {
		`"2024-02-29"`, `"2023-02-29"`, `"-0044-03-15+00:00"`, `"2024-02-29T24:00:00"`, `"2024-02-29T10:00:00.50-03:30"`,
		`"23:59:01Z"`, `"2024-02"`, `"2024"`, `"--12-31"`, `"--12"`, `"---31"`,
	},
	'r': {`:a`, `:b`, `<http://example.org/c>`, `<../d>`, `:e\-1`},
	'x': {`%n`, `%t`, `%b`, `%w`, `%d`, `%r`, `"v"^^:custom`, `"w"^^:custom`},
}

var variables = map[byte][]string{
	'1': {"?n", "?m", "$n"}, '2': {"?t", "?u"}, '3': {"?b"}, '4': {"?w"}, '5': {"?d"}, '6': {"?r", "?s", "$s", "?q"}, '7': {"?x", "?y"},
}

// predicates have objects of each of the types, in their order.
var predicates = []string{":number", ":text", ":flag", ":when", ":day", ":link", ":any"}

var expressions = map[byte][]string{
	'N': {
		`(%N + %N)`,
		`(%N - %N)`,
		`(%1 * 3)`,
		`(%N * 2.5e0)`,
		`(1.5 * -2.5)`,
		`(%N / 4)`,
		`(%N / -2)`,
		`(%N / 0)`,
		`(%N / 2e0)`,
		`(%1 + %N * 2 -1)`,
		`(-%1)`,
		`(+%1)`,
		`(+(%N))`,
		`(-(%N))`,
		`ABS(%N)`,
		`ROUND(ABS(%N))`,
		`CEIL(%N)`,
		`FLOOR(%N)`,
		`STRLEN(%T)`,
		`YEAR(%W)`,
		`MONTH(%W)`,
		`DAY(%W)`,
		`HOURS(%W)`,
		`MINUTES(%W)`,
		`SECONDS(%W)`,
		`YEAR(%D)`,
		`MONTH(%D)`,
		`DAY(%D)`,
		`YEAR(xsd:gYear(%W))`,
		`MONTH(xsd:gYearMonth(%D))`,
		`SECONDS(xsd:time(%W))`,
		`xsd:integer(%N)`,
		`xsd:double(%N)`,
		`xsd:integer(%X)`,
		`xsd:decimal(%X)`,
		`xsd:double(%X)`,
		`IF(%B, %N, %N)`,
		`COALESCE(%N, %N)`,
		`STRDT("7", xsd:integer)`,
		`(%X + %X)`,
		`ABS(%X)`,
		`STRLEN(%X)`,
	},
	'T': {
		`STR(%X)`,
		`LANG(%X)`,
		`xsd:string(%X)`,
		`STRLANG(%T, "nl-BE")`,
		`STRDT(%T, xsd:string)`,
		`SUBSTR(%T, 2)`,
		`SUBSTR(%T, 1 + STRLEN(%T), 2)`,
		`SUBSTR(%T, 1, STRLEN(%T))`,
		`UCASE(%T)`,
		`lcase(%T)`,
		`STRBEFORE(%T, %T)`,
		`STRAFTER(%T, %T)`,
		`CONCAT(%T, %T)`,
		`CONCAT(%T, "-", %X)`,
		`CONCAT(%T)`,
		`ENCODE_FOR_URI(%T)`,
		`REPLACE(%T, "a(b)?", "[$1]")`,
		`REPLACE(%T, "[A-B]", "$0.", "i")`,
		`REPLACE(%T, "\\d+|\\s", "")`,
		`IF(%E, %T, %T)`,
		`COALESCE(%T, %T, "none")`,
		`UCASE(%X)`,
	},
	'B': {
		`(%B || %B)`,
		`(%B && %B)`,
		`(%B || %E && %E)`,
		`(!%B)`,
		`(!%E)`,
		`(%X = %X)`,
		`(%X != %X)`,
		`(%R = %R)`,
		`(%R != %R)`,
		`(%N = %N)`,
		`(%N != %N)`,
		`(%N < %N)`,
		`(%N > %N)`,
		`(%N <= %N)`,
		`(%N >= %N)`,
		`(%T = %T)`,
		`(%T < %T)`,
		`(%T >= %T)`,
		`(%B = %B)`,
		`COALESCE(%N < %T, %R > %N, %B)`,
		`(%W = %W)`,
		`(%W < %W)`,
		`(%W >= %W)`,
		`(%D = %D)`,
		`(%D > %D)`,
		`(%D <= %D)`,
		`(%z < %z)`,
		`(%z >= %z)`,
		`COALESCE(%z = %z, false)`,
		`(xsd:time(%W) < xsd:time(%W))`,
		`(xsd:gYear(%D) <= xsd:gYear(%W))`,
		`EXISTS { %P }`,
		`NOT EXISTS { %P . %P }`,
		`(%N IN (%N, %n, 1))`,
		`(%X IN (%X, %x))`,
		`(%X NOT IN (%X, %x))`,
		`(%R NOT IN (%r))`,
		`BOUND(%1)`,
		`BOUND(%6)`,
		`(!BOUND(%2))`,
		`sameTerm(%X, %X)`,
		`sameTerm(%R, %R)`,
		`isIRI(%X)`,
		`isURI(%R)`,
		`isBlank(%R)`,
		`isLiteral(%X)`,
		`isNumeric(%X)`,
		`LANGMATCHES(LANG(%T), "EN")`,
		`langMatches(LANG(%T), "*")`,
		`LANGMATCHES(LANG(%T), %T)`,
		`STRSTARTS(%T, %T)`,
		`STRENDS(%T, %T)`,
		`CONTAINS(%T, %T)`,
		`CONTAINS(%X, "a")`,
		`xsd:boolean(%X)`,
		`xsd:boolean(%N)`,
		`REGEX(%T, "^a.?$")`,
		`REGEX(%T, "A B", "ix")`,
		`REGEX(%T, "^c", "m")`,
		`REGEX(%T, "\".c", "s")`,
		`REGEX(%X, "^\\w\\w$")`,
		`REGEX(%T, ".", "q")`,
	},
	'W': {`COALESCE(%W, %w)`},
	'D': {`IF(%B, %D, %D)`},
	'R': {`IRI(%R)`, `URI(CONCAT("../", ENCODE_FOR_URI(%T)))`, `IRI(STR(%R))`, `DATATYPE(%X)`, `COALESCE(%R, %r)`},
	'C': {
		`xsd:dateTime(%Y)`, `xsd:date(%Y)`, `xsd:time(%Y)`, `xsd:gYearMonth(%Y)`, `xsd:gYear(%Y)`, `xsd:gMonthDay(%Y)`, `xsd:gMonth(%Y)`,
		`xsd:gDay(%Y)`, `COALESCE(xsd:gYear(%c), xsd:gMonth(%c), xsd:gDay(%c), xsd:gMonthDay(%c), xsd:gYearMonth(%c))`,
		`COALESCE(xsd:time(%c), xsd:date(%c), xsd:dateTime(%c))`,
	},
	'X': {`%N`, `%T`, `%B`, `%W`, `%D`, `%R`, `STRDT(%T, :custom)`},
}

var patterns = map[byte][]string{
	'S': {`%6`, `%6`, `%6`, `%6`, `%r`, `[]`},
	'O': {`%6`, `%6`, `%6`, `%r`, `[ :number %1 ]`},
	'P': {
		`%S :link %O`, `%6 :link %6`, `%S :number %1`, `%S :text %2`, `%S :flag %3`, `%S :when %4`, `%S :day %5`, `%S :any %7`,
		`%S a %O`, `%S :number %n`, `%S :text %t`, `%S :flag %b`, `%S ?p %7`, `%6 ?p %r`,
		`%S :number %1 ; :text %2 ;`, `%S :link %O , %O`, `[ :text %2 ; a %6 ]`, `[ :link %6 ] :number %1`, `%6 :link _:%U . _:%u :text %2`,
		`%S :link/:number %1`, `%S ^:link %O`, `%S ^(a/:link)/(:text) %2`, `%1 ^:number/^:link %6`,
		`%S :number|:text %7`, `%7 ^(:day|(:flag|:when)) %6`, `%S :link/(:text|:day) %7`, `%7 :link|^:number %6`, longChoice,
		`%S :text|:number %x`,
	},
	'Y': {`%W`, `%D`, `%c`, `%c`, `%X`, `STR(%W)`},
	'A': {
		`COUNT(*)`,
		`COUNT(DISTINCT *)`,
		`COUNT(%7)`,
		`count(distinct %6)`,
		`COUNT(%1)`,
		`COUNT(DISTINCT COALESCE(%T, 0))`,
		`(COUNT(%2) + COUNT(*))`,
	},
	'J': {`GROUP_CONCAT(STR(%T); SEPARATOR="¦")`, `GROUP_CONCAT(DISTINCT STR(%7) ; separator = '¦')`, `GROUP_CONCAT(STR(STRLEN(%T)))`},
	'H': {`(%A > 1)`, `(%A < 4) (%A > 0)`},
	'E': {`%N`, `%B`, `%R`, `%D`, `STR(%X)`},
	'F': {`(%B)`, `(%B)`, `(%E)`, `BOUND(%6)`, `(!BOUND(%1) || %B)`, `(%1 = %1)`, `(STR(%2) = STR(%7))`, `(%7 = %X)`, `sameTerm(%6, %6)`},
	'I': {
		`%P`, `%P . %P`, `%P FILTER %F`, `%P FILTER NOT EXISTS { %I }`, `%P FILTER EXISTS { %I }`, `{ %P } UNION { %P FILTER %F }`,
		`%P OPTIONAL { %P } FILTER %F`, `?q :link ?r MINUS { ?q :flag true }`, `%P { %P FILTER %F }`,
		`%P { %P OPTIONAL { %P } }`, `%P . VALUES %V`, `%P { %P BIND(%N AS ?%U) }`, `%P OPTIONAL { %P FILTER %F }`,
	},
	'V': {`%6 { %r %r %r }`, `%1 { %n %n UNDEF }`, `(%6 %2) { (%r %t) (UNDEF %t) (%r UNDEF) }`, `(%7) { (%x) (%x) }`, `() { () () }`},
}

// clauses follow one another in a group. BIND is made apart, since its variable must not be in scope.
var clauses = []string{
	`%P .`, "%P . # a comment }\n", `OPTIONAL { %G }`, `OPTIONAL { %P } .`, `optional { %G FILTER %F }`,
	`{ %G }`, `{ %G } UNION { %G }`, `{ %P } UNION { %P } UNION { %G }`, `FILTER %F`, `VALUES %V`, bindClause,
	`MINUS { %G }`, `MINUS { %P }`, `FILTER EXISTS { %I }`, `FILTER NOT EXISTS { %I }`,
}

// longChoice can lead to one value in several ways, so Oxigraph gets it as a union.
const (
	longChoice        = `?q :link/(:text|a)|^:link/:text|a ?x`
	longChoiceAsUnion = `{ ?q :link/:text ?x } UNION { ?q :link/a ?x } UNION { ?q ^:link/:text ?x } UNION { ?q a ?x }`
)

const bindClause = "BIND"

// orderKeys have values that the standard puts in order.
var orderKeys = []string{`%N`, `%1`, `STR(%T)`, `%B`, `%W`, `%D`, `%6`, `%R`}
