package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/testenv"
	"github.com/sheetsync/sheetsync/internal/web"
	"github.com/sheetsync/sheetsync/internal/web/webtest"
)

// The buttons of the first card, which is the most troubled.
const approve, reject = "article [data-part=approve]", "article [data-part=reject]"

const deletion = "delete 35 of 40 rows from shop.orders"

func TestThePageInChromium(t *testing.T) {
	t.Parallel()
	browser := testenv.Browser(t)
	// The first action starts the browser, which all share. Its zone is not that of any sync.
	tab{T: t, ctx: browser}.useDesktop()
	if _, err := chromedp.Call(
		browser,
		emulation.SetTimezoneOverride,
		emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"},
	); err != nil {
		t.Fatal(err)
	}
	for _, story := range []struct {
		name string
		tell func(tab)
	}{
		{"counts and puts trouble first", putsTroubleFirst},
		{"tells namesakes apart", tellsNamesakesApart},
		{"goes by the agent's clock", goesByTheAgentsClock},
		{"shows markup as text", showsMarkupAsText},
		{"shows both sides of a row", showsBothSidesOfARow},
		{"confirms a verdict", confirmsAVerdict},
		{"tells of a verdict that came first", tellsOfAnEarlierVerdict},
		{"tells of a halt that changed or ended", tellsOfALapse},
		{"closes dialogs at a restart", closesDialogsAtARestart},
		{"pages through the records", pagesThroughRecords},
		{"offers no history of a report", offersNoHistoryOfAReport},
		{"previews an undo", previewsAnUndo},
		{"asks for the token", asksForTheToken},
	} {
		t.Run(story.name, func(t *testing.T) {
			b := tab{t, browser, webtest.Start(t, web.Settings{WebhookSecret: secret, StatusToken: token})}
			b.server.SetStatus(namesakes(massDelete(plan, morning)))
			b.server.SetRecords(records())
			b.useDesktop()
			b.do(chromedp.Navigate(b.server.URL() + "/#token=" + token))
			b.see("Live")
			story.tell(b)
		})
	}
}

// ended returns a sync's halt after the one that began in the morning has ended.
func ended(verdict merge.Verdict) store.Halt {
	ending := store.EndedHalt{Plan: plan, Since: morning, At: morning.Add(time.Minute), Verdict: verdict}
	return store.Halt{Details: &store.HaltDetails{Ended: []store.EndedHalt{ending}}}
}

// showAgain has the agent send another status with a halt, and waits until the page has it.
func (b tab) showAgain(halt store.Halt) {
	next := namesakes(halt)
	next.Reads = 59
	b.server.SetStatus(next)
	b.see("59/60")
}

func putsTroubleFirst(b tab) {
	b.server.SetStatus(twenty())
	b.seeIn("#count", "3 of 20 syncs need attention")
	b.see("1 failing 1 halted 1 waiting 17 in step", "23/60")
	b.shoot("twenty")
	b.usePhone()
	b.seeIn("article:nth-child(1)", "outlet.coupons", "failing", "move the header back")
	b.seeIn("article:nth-child(2)", "shop.orders", "halted", `1 held row Orders row 4: quantity: "many" is not a number`)
	b.seeIn("article:nth-child(3)", "shop.coupons", "Lag 49 s")
	b.until(`/Waiting for Google since \d\d:\d\d:\d\d: it answers 503/.test(document.body.innerText)`)
	b.wantInView("article [data-part=error]")
	b.until("document.documentElement.scrollWidth <= 390 && document.title === '(3) sheetsync'")

	b.until("(scrollTo(0, 1200), scrollY > 1000)")
	b.shoot("scrolled")
	b.usePhone()
	b.server.Stop()
	b.see("Disconnected", "Last seen: 3 of 20")
	b.wantInView("#connection")
	b.shoot("disconnected")
}

func tellsNamesakesApart(b tab) {
	b.seeIn("article:nth-child(1)", "Orders ⇄ shop.orders", "Spreadsheet Shop", "Database shop at db.example.com:3306")
	b.seeIn("article:nth-child(2)", "Orders ⇄ outlet.orders", "Spreadsheet Outlet", "Following the binary log", "420 ms")
	b.wantCount(`article:nth-child(1) a[href="https://sheets.example.com/shop-id/7"]`, 1)
	b.until(`location.hash === '' && getComputedStyle(document.querySelector('main')).maxWidth !== 'none'`)

	elsewhere := namesakes(massDelete(plan, morning))
	elsewhere.Syncs[1].State = status.Standby
	elsewhere.Syncs[1].Standby = "another instance runs this sync"
	elsewhere.Syncs[1].SpreadsheetTitle = ""
	b.server.SetStatus(elsewhere)
	b.seeIn("article:nth-child(1)", "Another instance", "halted", "Spreadsheet shop-id")
	b.server.SetStatus(status.Status{})
	b.see("No tab is being synced")
	b.wantCount("article", 0)
}

func goesByTheAgentsClock(b tab) {
	b.until("(Date.now = () => 0, true)")
	current := namesakes(massDelete(plan, morning))
	current.Syncs[1].Compared = ago(3*3600 + 60)
	b.server.SetStatus(current)
	b.see("Compared 3 h ago", "Halted since 2026-03-02 10:42:07", "Times in Europe/Oslo")
}

func showsBothSidesOfARow(b tab) {
	halt := massDelete(plan, morning)
	halt.Reason = `35 values of column "item" have moved to other rows, as when one column is sorted without the rest`
	preview := halt.Details.Preview
	preview.TabRows = 40
	preview.Approve.Rows = map[merge.Fate]int{merge.ChangeInStore: 35}
	preview.Reject.Rows = map[merge.Fate]int{merge.ChangeInTab: 35}
	preview.Rows = []merge.HaltedRow{{
		Number: 7, Store: merge.Row{"6", "Oak ladle", "1", "open"}, Tab: merge.Row{"6", "Copper kettle", "1", "open"},
		Approve: merge.ChangeInStore, Reject: merge.ChangeInTab,
	}}
	b.showAgain(halt)
	b.click(reject)
	b.seeIn("#verdict", "Overwrite cells in 35 of 40 rows of the tab?", "the first 1 of 35 rows",
		"If you reject: overwritten in the tab. table 6 Oak ladle 1 open tab, row 7 6 Copper kettle 1 open")
	b.wantCount(".differs", 2)
	b.shoot("sorted")
}

func showsMarkupAsText(b tab) {
	const markup = "<marquee>1 & 2</marquee>"
	halt := massDelete(plan, morning)
	halt.Reason = markup
	halt.Details.Preview.Headers[0] = markup
	halt.Details.Preview.Rows[0].Store[0] = markup + webtest.Password
	b.server.SetStatus(only(status.SyncStatus{
		Tab: markup, Table: markup, QualifiedTable: markup, SpreadsheetTitle: markup, Waking: markup, Error: markup + webtest.Password,
		Held: []string{markup}, Halt: halt, Recent: []status.Event{{Key: markup, Detail: markup, Editor: markup}},
	}))
	b.see(markup + "****")
	b.until(`document.body.innerText.split('` + markup + `').length === 12`)
	b.click(approve)
	b.seeIn("#verdict-rows", markup+" item", markup+"****")
	b.wantCount("marquee", 0)
	// Should the script ever try, the policy forbids making markup of text.
	b.until(`(() => { try { document.createElement('p').innerHTML = 'text' } catch { return true } })()`)
}

func confirmsAVerdict(b tab) {
	b.see("Approve: "+deletion, "Reject: put 35 rows back in the tab")
	b.click("[data-part=halt-rows]")
	b.seeIn(
		"#verdict",
		"Now in id item",
		"If you reject: put back in the tab. If you approve: deleted from the table. table 6 Copper kettle",
	)
	b.do(chromedp.KeyEvent(kb.Escape))
	for _, cancel := range []string{kb.Escape, kb.Enter} {
		b.wantCount("dialog[open]", 0)
		b.click(approve)
		b.wantCount("#verdict[open] tr.row", 35)
		b.do(chromedp.KeyEvent(cancel))
	}
	b.wantCount("dialog[open]", 0)
	b.wantAnswers()

	b.click(approve)
	b.seeIn("#verdict", "Delete 35 of 40 rows from shop.orders?", "Spreadsheet Shop", "Database shop", "35 rows in all")
	b.wantCount("#verdict-yes:enabled", 1)
	b.until(`document.querySelector('#verdict-yes').dispatchEvent(new MouseEvent('click', {detail: 2, cancelable: true})) === false`)
	b.shoot("approve")
	b.usePhone()
	b.wantInView("#verdict-yes")
	b.click("#verdict-yes")
	b.wantNotices("Approved: " + deletion + ". The sync is about to do that.")
	b.wantAnswers("approve 2 " + plan)
	b.wantCount("article:first-child .choices :enabled", 0)
	b.server.SetStatus(namesakes(ended(merge.Approve)))
	b.wantNotices("Approved: " + deletion + ". The sync took that up at 2026-03-02 10:43:07.")
	b.shoot("approved")

	// The same accident happens again.
	b.click("#notices button")
	b.showAgain(massDelete(plan, morning.Add(time.Hour), ended(merge.Approve).Details.Ended...))
	b.seeIn("article", "since 2026-03-02 11:42:07", "wait for a verdict")
	b.wantNotices()
	b.click(reject)
	b.click("#verdict-yes")
	b.wantNotices("Rejected: put 35 rows back in the tab")
	b.wantAnswers("reject 2 " + plan)
}

func tellsOfAnEarlierVerdict(b tab) {
	// The other verdict is in the store, but the status does not show it yet.
	b.server.Refuse("plan was approved already")
	b.click(reject)
	b.click("#verdict-yes")
	b.wantNotices("Your reject was refused: plan was approved already")
	b.server.SetStatus(namesakes(ended(merge.Approve)))
	b.wantNotices("Your reject changed nothing. Someone else approved first: " + deletion)
	b.shoot("overtaken")
	b.click("#notices button")

	// Now it comes while the dialog is open.
	later := massDelete(plan, morning.Add(time.Hour))
	b.showAgain(later)
	b.click(reject)
	b.wantCount("dialog[open]", 1)
	later.Verdict = merge.Approve
	b.server.SetStatus(namesakes(later))
	b.wantNotices("Someone else approved: " + deletion)
	b.wantCount("dialog[open]", 0)
	b.wantAnswers()
}

func tellsOfALapse(b tab) {
	b.click(approve)
	b.wantCount("dialog[open]", 1)
	endings := ended("").Details.Ended
	next := massDelete("00aa11bb", morning.Add(time.Minute), endings...)
	b.server.SetStatus(namesakes(next))
	b.wantNotices("halted on a new plan")
	b.wantCount("dialog[open]", 0)

	b.click(approve)
	b.click("#verdict-yes")
	b.wantNotices("Approved", "halted on a new plan")
	b.wantAnswers("approve 2 00aa11bb")
	endings = append(endings, store.EndedHalt{Plan: next.Plan, Since: next.Details.Since})
	b.showAgain(store.Halt{Details: &store.HaltDetails{Ended: endings}})
	b.wantNotices("Your approve changed nothing. The cause of the halt is gone", "halted on a new plan")
}

// restart serves anew on the same port.
func (b tab) restart(settings web.Settings) tab {
	b.server.Stop()
	settings.Listen = strings.TrimPrefix(b.server.URL(), "http://")
	b.server = webtest.Start(b, settings)
	return b
}

func closesDialogsAtARestart(b tab) {
	b.click(approve)
	b.wantCount("dialog[open]", 1)
	b = b.restart(web.Settings{StatusToken: token})
	b.wantNotices("The dialog was closed, and nothing was sent")
	b.wantCount("dialog[open]", 0)
	// The halt was decided meanwhile, and its sync has another id now.
	current := namesakes(ended(merge.Reject))
	current.Syncs[0].ID, current.Syncs[1].ID = 2, 1
	b.server.SetStatus(current)
	b.wantNotices("shop.orders (Shop) Someone else rejected", "The dialog was closed")
	b.wantAnswers()
}

func pagesThroughRecords(b tab) {
	b.click("article [data-log=conflicts]")
	b.seeIn("#records", "shop.orders", "Time Key Column Winner Kept Lost Reason 2026-03-02 10:42:07 key60 note table Leave at the door")
	b.shoot("conflicts")
	b.click("#records-entries button")
	b.seeIn("#records", longValue)
	for _, page := range []struct {
		button, first string
		rows          int
	}{{"older", "key35 ", 25}, {"older", "key10 ", 10}, {"newer", "key35 ", 25}} {
		b.click("#records-" + page.button)
		b.seeIn("#records tbody tr", page.first)
		b.wantCount("#records tbody tr", page.rows)
		b.wantCount("#records-older:disabled", map[int]int{10: 1}[page.rows])
	}
	b.click("#records [data-log=archive]")
	b.seeIn("#records", "Time Key Taken out of Values 2026-03-02 10:42:07 8 table id: 8 item: Copper kettle note: NULL")
}

func offersNoHistoryOfAReport(b tab) {
	const history = " [data-log=history]:not([hidden])"
	b.wantCount("article"+history, 2)
	current := namesakes(massDelete(plan, morning))
	current.Syncs[1].Report = true
	b.server.SetStatus(current)
	b.until("!document.querySelector('article').innerText.includes('History')")
	b.wantCount("article"+history, 1)
	b.click("article [data-log=archive]")
	b.seeIn("#records", "Copper kettle")
	b.until("!document.querySelector('#records').innerText.includes('History')")
}

func previewsAnUndo(b tab) {
	b.click("article [data-log=history]")
	b.seeIn("#records", "Time Key Change Old New Editor Undo 2026-03-02 10:42:07 8 delete")
	b.shoot("history")
	b.click("#records-entries button")
	b.seeIn("#undo", "Undo in shop.orders", "Spreadsheet Shop", "1 deleted row brought back", "8 bring it back", "Undo 1 change")
	b.click("#undo-since")
	b.seeIn("#undo", "since 2026-03-02 10:42:07", "2 deleted rows brought back", "Undo 2 changes")
	b.shoot("undo")
	b.wantAnswers()

	// A change that arrives while the person thinks is left alone.
	stored := records()
	stored.History = append(stored.History, history.Entry{ID: 4, At: morning.Add(time.Hour), Action: history.Insert, Key: "41"})
	b.server.SetRecords(stored)
	b.click("#undo-yes")
	b.wantNotices("Undid 2 changes: 2 deleted rows brought back")
	b.wantCount("dialog[open]", 0)
	b.wantAnswers("undo 2, 2 changes through 3")
}

func asksForTheToken(b tab) {
	b = b.restart(web.Settings{})
	b.server.SetStatus(halted("p1"))
	b.see("This page needs a token", "restarted with a new one")
	b.wantCount("article", 0)
	b.do(chromedp.KeyEvent("two words" + kb.Enter))
	b.see("That is not a token")
	b.shoot("locked")
	b.until(`(document.querySelector('#token').value = ' Status page: ` + b.server.Link() + ` ', true)`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see("Live", "Payroll")

	b = b.restart(web.Settings{StatusToken: token})
	b.see("The token is wrong")
	b.do(chromedp.KeyEvent(token + kb.Enter))
	b.see("Live")

	b = b.restart(web.Settings{})
	b.see("The token is wrong")
	b.until(`(location.href = '` + b.server.Link() + `', true)`)
	b.see("Live")
	b.until("location.hash === ''")
	b.do(chromedp.Reload())
	b.see("Live")
}
