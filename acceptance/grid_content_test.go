package acceptance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
)

func contentStories() gridStories {
	return gridStories{
		"pasted rows fill cells": func(g *gridPage) {
			g.clickCell("B3")
			g.paste("\"two\nlines, \"\"quoted\"\"\"\t1,200\r\n\r\n5\" nail\t7\r\n")
			g.wantRows("1 pear 30", "2 two\nlines, \"quoted\" 1200", "3 - 50", "4 5\" nail 7", "5 kiwi 40")
			g.wantText("#address", "B3")
		},
		"a dropdown, a checkbox and a color show and work": func(g *gridPage) {
			const cells = `{"sheetId":TAB,"startRowIndex":1,"endRowIndex":6,"startColumnIndex":%d,"endColumnIndex":%d}`
			const list = `{"type":"ONE_OF_LIST","values":[{"userEnteredValue":"pear"},{"userEnteredValue":"<b>fig</b>"}]}`
			g.change(fmt.Sprintf(`{"setDataValidation":{"range":`+cells+`,"rule":{"showCustomUi":true,"condition":%s}}}`, 1, 2, list))
			g.change(fmt.Sprintf(`{"setDataValidation":{"range":`+cells+`,"rule":{"condition":{"type":"BOOLEAN"}}}}`, 3, 4))
			g.change(fmt.Sprintf(`{"addConditionalFormatRule":{"rule":{"ranges":[`+cells+`],"booleanRule":`+
				`{"condition":{"type":"NOT_BLANK"},"format":{"backgroundColor":{"red":1,"green":0.8,"blue":0.8}}}}}}`, 4, 5))
			g.sheet.Set(fruitTab, "E4", []row{{"Not saved: why"}})
			g.want(`document.querySelector("td[data-cell=E4]").style.backgroundColor`, "rgb(255, 204, 204)")
			g.clickCell("D3")
			g.wantText("td.ticked[data-cell=D3]", "TRUE")
			g.evaluate(
				`((td) => td.dispatchEvent(new MouseEvent("mousedown", {bubbles: true, clientX: td.getBoundingClientRect().right - 9})))` +
					`(document.querySelector("td.dropdown[data-cell=B2]"))`,
			)
			g.wantText("#choices:not([hidden]) :last-child", "<b>fig</b>")
			g.screenshot("grid-dropdown")
			g.click("#choices :last-child", 1)
			g.wantText(gridCell("B2"), "<b>fig</b>")
			g.want("choices.hidden", "true")
		},
		"a paste grows the grid": func(g *gridPage) {
			g.clickCell("F7")
			g.paste(strings.Repeat("a\tb\n", 300))
			g.wantText("#size", "306 rows × 7 columns")
			g.same("the last cell", g.sheet.Cell(fruitTab, "G306").Value, "b")
		},
		"a cell and a row are copied": func(g *gridPage) {
			g.sheet.Set(fruitTab, "B2", []row{{"007", "a\tb"}})
			g.wantText(gridCell("B2"), "007")
			g.clickCell("B2")
			g.wantCopied("007")
			g.clickNumber(2)
			g.wantText("#entry", "1  ·  007  ·  a\tb")
			g.wantCopied("1\t007\t\"a\tb\"")
			g.clickNumber(7)
			g.shortcut("v", "paste")
			g.wantRows(slices.Concat([]string{"1 007 a\tb"}, fruit[1:], []string{"1 007 a\tb"})...)
		},
		"long text can be read on a phone": func(g *gridPage) {
			const fits = "entry.scrollHeight <= entry.clientHeight && entry.scrollWidth <= entry.clientWidth"
			status, long := `Not saved: "soon" is not a date; fix the cell and the row will sync.`, strings.Repeat("word ", 100)+"\nend"
			g.sheet.Set(fruitTab, "A2", []row{{status}, {long}})
			g.do(chromedp.EmulateViewport(390, 844))
			g.wantText(gridCell("A2"), status)
			g.clickCell("A2")
			g.wantText("#entry", status)
			g.want(fits, "true")
			g.clickCell("A3")
			g.wantText("#entry", long)
			g.click("#expand", 1)
			g.want(fits, "true")
			g.want("document.documentElement.scrollWidth", "390")
		},
		"spreadsheets can be told apart": func(g *gridPage) {
			for range 2 {
				g.server.Create("")
			}
			g.server.Create("test")
			all := g.server.Spreadsheets()
			all[1].AddTab("Users", 0, 0)
			all[1].Set("Users", "A1", []row{{"name"}})
			g.want("[...spreadsheets.options].map((option) => option.text)",
				fmt.Sprintf("test (%.6s…),Users (%.6s…),Empty (%.6s…),test (%.6s…)", all[0].ID, all[1].ID, all[2].ID, all[3].ID))
			g.evaluate("location.hash = 'spreadsheet=" + all[1].ID + "'")
			g.wantText("[aria-current=true]", "Users")
		},
		"an unknown id shows no other spreadsheet or tab": func(g *gridPage) {
			g.evaluate("location.hash = 'spreadsheet=nope'")
			g.wantText("#missing", `There is no spreadsheet with the id "nope". The sandbox forgets its spreadsheets when it stops.`)
			g.want("document.querySelector('td')", "null")
			g.evaluate("location.hash = 'spreadsheet=" + g.sheet.ID + "&tab=7'")
			g.wantText("#missing", `This spreadsheet shows no tab with the id "7". Pick one below.`)
		},
		"an edit outlasts no tab": func(g *gridPage) {
			g.clickCell("B2")
			g.press("plum")
			g.change(`{"deleteSheet":{"sheetId":TAB}}`)
			g.wantText("#problem", "Not done: the tab is no longer there (you typed: plum)")
			g.want("document.querySelector('td')", "null")
		},
	}
}
