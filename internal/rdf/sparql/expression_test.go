package sparql

import (
	"strings"
	"testing"
)

// These are the cases that the comparison with Oxigraph cannot judge or does not reach. "-" is an error.
func TestExpressions(t *testing.T) {
	for _, c := range [][2]string{
		{`9223372036854775807 + 1`, `9223372036854775808`},
		{`9007199254740993 > 9007199254740992`, `true`},
		{`9007199254740993 = 9007199254740992e0`, `true`},
		{`0.1 + 0.2 = 0.3`, `true`},
		{`0.1e0 + 0.2e0`, `0.30000000000000004^double`},
		{`"0.1"^^xsd:float = 0.1`, `true`},
		{`"0.1"^^xsd:float = 0.1e0`, `false`},
		{`2 / 3`, `0.666666666666666667^decimal`},
		{`1 / 3000000000000000000000`, `0.000000000000000000000333333333333333333^decimal`},
		{`0 / -0.5`, `0^decimal`},
		{`0 * 1.5`, `0^decimal`},
		{`1 / 0.0`, `-`},
		{`-1 / 0e0`, `-INF^double`},
		{`1e3 * 1e4`, `1.0E7^double`},
		{`1.5e-7 * 1`, `1.5E-7^double`},
		{`"NaN"^^xsd:double = "NaN"^^xsd:double`, `false`},
		{`"NaN"^^xsd:double != "NaN"^^xsd:double`, `true`},
		{`"NaN"^^xsd:double <= 1`, `false`},
		{`"+.5"^^xsd:decimal + "1."^^xsd:decimal + "-01"^^xsd:byte`, `0.5^decimal`},
		{`isNumeric("300"^^xsd:byte) || isNumeric("0"^^xsd:positiveInteger) || isNumeric("1.0"^^xsd:integer)`, `false`},
		{`isNumeric("1e1"^^xsd:decimal) || isNumeric("0x1p2"^^xsd:double) || isNumeric("inf"^^xsd:double) || isNumeric("."^^xsd:double)`, `false`},
		{strings.Repeat("9", 600) + " * " + strings.Repeat("9", 600), `-`},
		{strings.Repeat("9", 600) + ` < 1` + strings.Repeat("0", 600), `true`},
		{`1 -1 * 3`, `-2`},
		{`2 - 1 - 1`, `0`},
		{`ROUND(-2.5)`, `-2^decimal`},
		{`ROUND(0.49999999999999994e0)`, `0^double`},
		{`ROUND(-0.5e0)`, `-0^double`},

		{`false < true`, `true`},
		{`"1"^^xsd:boolean = true`, `true`},
		{`:a <= :a`, `-`},
		{`1 IN ()`, `false`},
		{`?none NOT IN ()`, `true`},
		{`2 IN (1/0, 2)`, `true`},
		{`2 IN (1/0, 3)`, `-`},
		{`!"a"@en`, `false`},
		{`!"a"^^xsd:integer`, `true`},
		{`!"a"^^xsd:boolean`, `true`},
		{`"a"^^xsd:integer = 1`, `-`},
		{`?none || true`, `true`},
		{`?none || false`, `-`},
		{`?none && false`, `false`},

		{`"2020-01-01T12:00:00"^^xsd:dateTime = "2020-01-01T13:00:00+01:00"^^xsd:dateTime`, `true`},
		{`"2020-01-01T12:00:00.0000000001Z"^^xsd:dateTime > "2020-01-01T12:00:00.00Z"^^xsd:dateTime`, `true`},
		{`"12020-01-01"^^xsd:date > "-0044-03-15"^^xsd:date`, `true`},
		{`"2020-01-01"^^xsd:date < "2021-01-01T00:00:00Z"^^xsd:dateTime`, `-`},
		{`"2006-08-23"^^xsd:date = "2006-08-23Z"^^xsd:date`, `-`},
		{`"2006-08-23"^^xsd:date != "2006-08-23+00:00"^^xsd:date`, `-`},
		{`"2006-08-23"^^xsd:date IN ("2006-08-23Z"^^xsd:date)`, `-`},
		{`"2006-08-23"^^xsd:date != "2001-01-01Z"^^xsd:date`, `true`},
		{`"2006-08-23"^^xsd:date != "2006-08-23T00:00:00Z"^^xsd:dateTime`, `true`},
		{`"2006-08-23Z"^^xsd:date = "2006-08-23+00:00"^^xsd:date`, `true`},
		{`"2006-08-23+10:00"^^xsd:date > "2006-08-22"^^xsd:date`, `-`},
		{`"2006-08-23+09:59"^^xsd:date > "2006-08-22"^^xsd:date`, `true`},
		{`"2020-01-01T12:00:00Z"^^xsd:dateTimeStamp = "2020-01-01T12:00:00Z"^^xsd:dateTime`, `true`},
		{`xsd:date(" -0044-03-15-00:30 ")`, `-0044-03-15-00:30^date`},
		{`xsd:date("2020-01-01T10:00:00Z")`, `-`},
		{`xsd:date("2020-01-01+14:01")`, `-`},
		{`xsd:dateTime("2020-12-31T24:00:00.0+00:00")`, `2021-01-01T00:00:00Z^dateTime`},
		{`xsd:dateTimeStamp("2020-01-01+02:00"^^xsd:date)`, `2020-01-01T00:00:00+02:00^dateTimeStamp`},
		{`xsd:dateTimeStamp("2020-01-01T00:00:00"^^xsd:dateTime)`, `-`},
		{`xsd:time("24:00:00") < xsd:time("00:00:00.5")`, `true`},
		{`xsd:gMonthDay("--02-29")`, `--02-29^gMonthDay`},
		{`xsd:gMonthDay("--02-30")`, `-`},
		{`xsd:gDay("---00")`, `-`},
		{`YEAR("1999-12-31T24:00:00"^^xsd:dateTime)`, `2000`},
		{`YEAR("1999-12-31T24:00:01"^^xsd:dateTime)`, `-`},
		{`DAY("2023-02-29"^^xsd:date)`, `-`},
		{`DAY("2023-02-28"^^xsd:dateTime)`, `-`},
		{`HOURS("2023-02-28"^^xsd:date)`, `-`},

		{`STR(007)`, `"007"`},
		{`xsd:string(007)`, `"7"`},
		{`xsd:integer(" 12 ")`, `12`},
		{`xsd:integer(-1.9)`, `-1`},
		{`xsd:integer("INF"^^xsd:double)`, `-`},
		{`xsd:decimal(1e21)`, `1000000000000000000000^decimal`},
		{`xsd:boolean("yes")`, `-`},

		{`SUBSTR("12345", 0, 3)`, `"12"`},
		{`SUBSTR("12345", -3, 5)`, `"1"`},
		{`SUBSTR("12345", 2, -1)`, `""`},
		{`SUBSTR("12345", 1.5)`, `-`},
		{`CONCAT()`, `""`},
		{`COALESCE()`, `-`},
		{`STRLANG("a", "not a tag")`, `-`},
		{`IRI("a b")`, `-`},
		{`REGEX("é٣", "^\\w\\d$")`, `true`},
		{`REGEX("_", "[\\w]")`, `false`},
		{`REGEX("\r", ".")`, `false`},
		{`REGEX("a b", "a [ ] b", "x")`, `true`},
		{`REGEX("a", CONCAT("("))`, `-`},
		{`REPLACE("abc", "x*", "-")`, `-`},
		{`REPLACE("abc", "(b)", "$1x$12$2\\$\\\\")`, `"abxb2$\u005Cc"`},
		{`REPLACE("abc", "b", "$x")`, `-`},
		{`REPLACE("a.c", ".", "$1", "q")`, `"a$1c"`},
	} {
		if got := result(t, mustParse(t, "SELECT ("+c[0]+" AS ?v) {}"), nil); got != c[1] {
			t.Errorf("%.200s is %s, want %s", c[0], got, c[1])
		}
	}
}

func TestResolve(t *testing.T) {
	const base = "https://pod.example/é/list/doc?v=1#top"
	for reference, want := range map[string]string{
		"":                "https://pod.example/é/list/doc?v=1",
		"#":               "https://pod.example/é/list/doc?v=1#",
		"?w#a:b":          "https://pod.example/é/list/doc?w#a:b",
		".":               "https://pod.example/é/list/",
		"..":              "https://pod.example/é/",
		"ü/./a//b/../%7e": "https://pod.example/é/list/ü/a//%7e",
		"../../../up":     "https://pod.example/up",
		"/root?a/../b":    "https://pod.example/root?a/../b",
		"//other.example": "https://other.example",
		"URN:x:a/../b":    "URN:x:a/../b",
	} {
		if got := resolve(base, reference); got != want {
			t.Errorf("<%s> is %s, want %s", reference, got, want)
		}
	}
	if got := resolve("https://pod.example", "doc"); got != "https://pod.example/doc" {
		t.Errorf("against a base without a path: %s", got)
	}
}
