package extractor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/connector"
	"github.com/sheetsync/sheetsync/connector/extractor"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/tablefile"
)

// fill has write put rows of a whole number n and a text s in the tab.
func (w *world) fill(rows int) (catalog object) {
	w.set("A1", row{"n", "s"}, row{1, "x"})
	catalog = w.catalog()
	var messages strings.Builder
	for n := range rows {
		fmt.Fprintf(&messages, `{"type":"RECORD","record":{"stream":"t","emitted_at":1,"data":{"n":%d,"s":"x"}}}`+"\n", n+1)
	}
	w.write(catalog, messages.String())
	return catalog
}

func (w *world) pull(title string) string {
	w.Helper()
	var output tablefile.Output
	defer output.Close()
	w.passed(w.run("viewer", func(c connector.Connector, config connector.Config) error {
		return connector.Source{Connector: c}.Pull(w.Context(), config, extractor.Choice{Title: title}, &output)
	}))
	var text strings.Builder
	if _, err := output.Write(&text, tablefile.CSV, false); err != nil {
		w.Fatal(err)
	}
	return text.String()
}

func TestAFormatFarDownAWrittenColumnIsNoticed(t *testing.T) {
	for _, rows := range []int{600, 1500} {
		for _, c := range []struct {
			cell                     shown
			declared, read, asNumber string
		}{
			{day(46023), "string", "2026-01-01", `"1/1/2026"`},
			{shown{501, "NUMBER", "00000"}, "string", "00501", "501"},
			{shown{123456789, "NUMBER", "00000-0000"}, "string", "12345-6789", "123456789"},
			{shown{1234, "NUMBER", `"ID-"0000`}, "string", "ID-1234", "1234"},
		} {
			inWorld(t, func(w *world) {
				written := w.fill(rows)
				w.set("A500", row{c.cell})
				found := w.discover()
				w.same("fields", found.fields(), []string{"t: n=" + c.declared + " s=string"})
				w.same("read", w.read(catalogOf(found.offers, nil)).records["t"][498], `{"n":"`+c.read+`","s":"x"}`)
				w.same("read as a number", w.read(written).records["t"][498], `{"n":`+c.asNumber+`,"s":"x"}`)
				w.same("pull", strings.Split(w.pull("t"), "\n")[499], c.read+",x")
			})
		}
	}
}

func TestAFormatOfTextFarDownIsNoticed(t *testing.T) {
	inWorld(t, func(w *world) {
		catalog := w.fill(1500)
		w.do(formatRequest(499, 1, "TEXT", `"ID-"@`))
		w.same("records", w.read(catalog).records["t"][497:499], []string{`{"n":498,"s":"x"}`, `{"n":499,"s":"ID-x"}`})
	})
}

func TestACodeFarDownAnOverflowSpreadsheetIsNoticed(t *testing.T) {
	inWorld(t, func(w *world) {
		second := w.server.Create("second")
		w.config = object{"overflow_spreadsheets": []string{second.ID}, "max_cells": 26_000 + 3000}
		spread := &spreadWorld{w, []*sandbox.Spreadsheet{w.sheet, second}}
		spread.load("append", counted(1, 2800), "id", "v")
		// Without a number in its head, the column is not read along with that.
		second.Set("s", "B2", slices.Repeat([]row{{nil}}, 30))
		second.Set("s", "B500", []row{{501}})
		spread.in(1, "s", formatRequest(499, 1, "NUMBER", "00000"))
		w.same("fields", w.discover().fields(), []string{"s: id=integer v=string"})
		w.contains(w.pull("s"), ",00501\n")
	})
}

func TestPullNoticesACodeFarDownAShortTabWithSeveralNumberColumns(t *testing.T) {
	inWorld(t, func(w *world) {
		(&spreadWorld{world: w}).load("append", counted(1, 600), "id", "v")
		w.doIn("s", formatRequest(499, 1, "NUMBER", "00000"))
		w.same("pull", strings.Split(w.pull("s"), "\n")[499], "499,00499")
	})
}
