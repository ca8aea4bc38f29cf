package locale

import (
	"math"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

func TestShow(t *testing.T) {
	for _, test := range []struct {
		number        float64
		kind, pattern string
		want          string
	}{
		{1.0 / 3, "", "", "0.3333333333"},
		{123456789012345, "", "", "123456789012345"},
		{9007199254740992, "", "", "9.0072E+15"},
		{-1234.5, "NUMBER", "", "-1,234.50"},
		{2.5, "NUMBER", "0", "3"},
		{7, "NUMBER", "00000", "00007"},
		{123456789, "NUMBER", "00000-0000", "12345-6789"},
		{5011234, "NUMBER", `00000\-0000`, "00501-1234"},
		{12345678901, "NUMBER", "(000) 000-0000", "(1234) 567-8901"},
		{12, "NUMBER", "##-###", "-12"},
		{1234.5, "NUMBER", `00"x"00.0"y"0 "kg."`, "12x34.5y0 kg."},
		{-1.5, "NUMBER", `0.0#;[Red]("€"0.0#)`, "(€1.5)"},
		{0.125, "PERCENT", "0.0%", "12.5%"},
		{12345, "SCIENTIFIC", "", "1.23E+04"},
		{43831, "DATE", "", "1/1/2020"},
		{-1, "DATE", "ddd d mmmm yy", "Fri 29 December 99"},
		{2958465, "DATE", "yyyy-mm-dd", "9999-12-31"},
		{43831 + 3845.678/86400, "DATE_TIME", `yyyy-mm-dd"T"hh:mm:ss.000`, "2020-01-01T01:04:05.678"},
		{0.5, "TIME", "", "12:00:00 PM"},
		{1.5, "TIME", "[h]:mm", "36:00"},
	} {
		got := american.Show(test.number, wire.NumberFormat{Type: wire.NumberFormatType(test.kind), Pattern: test.pattern})
		if got != test.want {
			t.Errorf("%v: got %q", test, got)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]wire.Value{
		"007": wire.Number(7), "+47": wire.Number(47), "7e30": wire.Number(7e30), "1,234.5": wire.Number(1234.5), "50%": wire.Number(0.5),
		"2020-01-01 12:00:00": wire.Number(43831.5), "6:00": wire.Number(0.25), "False": wire.Bool(false),
		"'1": wire.String("1"), "1,2": wire.String("1,2"), "2021-02-29": wire.String("2021-02-29"), "1e999": wire.String("1e999"),
	} {
		if got, _ := american.Parse(text); got != want {
			t.Errorf("Parse(%q) = %v", text, got)
		}
	}
}

func TestGerman(t *testing.T) {
	for want, test := range map[string]struct {
		number float64
		format wire.NumberFormat
	}{
		"-1234,5":                 {-1234.5, wire.NumberFormat{}},
		"1.234,50 €":              {1234.5, wire.NumberFormat{Type: "CURRENCY"}},
		"12,5% p.a.":              {0.125, wire.NumberFormat{Type: "PERCENT", Pattern: `0.0%" p.a."`}},
		"02.01.2020 18:00:00":     {43832.75, wire.NumberFormat{Type: "DATE_TIME"}},
		"Sonntag, 1. März 2020":   {43891, wire.NumberFormat{Type: "DATE", Pattern: "dddd, d. mmmm yyyy"}},
		"2020-01-01T12:00:00,000": {43831.5, wire.NumberFormat{Type: "DATE_TIME", Pattern: `yyyy-mm-dd"T"hh:mm:ss.000`}},
	} {
		if got := Of("de_DE").Show(test.number, test.format); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for text, want := range map[string]wire.Value{
		"1.234,5": wire.Number(1234.5), ",5": wire.Number(0.5), "2.1.2020": wire.Number(43832), "2020-01-02": wire.Number(43832),
		"wahr": wire.Bool(true), "FALSCH": wire.Bool(false), "1,234.5": wire.String("1,234.5"), "1/2/2020": wire.String("1/2/2020"),
	} {
		if got, _ := Of("de_DE").Parse(text); got != want {
			t.Errorf("Parse(%q) = %v", text, got)
		}
	}
}

func TestArithmetic(t *testing.T) {
	if got, ok := Arithmetic("= 1 + 2*(3 - -1) / 4"); !ok || got != 3 {
		t.Errorf("got %v, %v", got, ok)
	}
	for _, formula := range []string{"=", "=A1", "=1+", "=(1", "=1)", "=SUM(1)"} {
		if got, ok := Arithmetic(formula); ok {
			t.Errorf("%s came to %v", formula, got)
		}
	}
}

func FuzzAnyTextIsAFiniteValueAndAHarmlessPattern(f *testing.F) {
	for _, seed := range []string{"1e308%", `[h]:"`, `#,##0.0E+0;\`, "1/2", ";;"} {
		f.Add(seed, 1.5)
	}
	f.Fuzz(func(t *testing.T, text string, n float64) {
		Arithmetic(text)
		for _, l := range []*Locale{american, german} {
			l.Show(n, wire.NumberFormat{Type: "NUMBER", Pattern: text})
			l.Show(n, wire.NumberFormat{Type: "DATE", Pattern: text})
			if value, _ := l.Parse(text); math.IsNaN(value.Number) || math.IsInf(value.Number, 0) {
				t.Errorf("Parse(%q) = %v", text, value)
			}
		}
	})
}
