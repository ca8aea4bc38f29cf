package probe

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/probe/edits"
	"github.com/sheetsync/sheetsync/internal/wait"
)

var trafficProbes = []probe{
	{
		"gzip", "a gzipped request body is accepted", "each run loses one call, and then sends its bodies uncompressed",
		func(b *trial) finding {
			t := b.addTab(row{"plain"})
			call := enter(t, "RAW", row{"zipped"})
			call.Gzip = true
			b.call(call)
			return expect(b.values(t), []row{{"zipped"}})
		},
	},
	{
		"date-header", "replies have a Date header, which is within a minute of this machine's clock",
		"runs judge each other by a wrong clock, and one could make another fail as transient",
		func(b *trial) finding {
			reply := b.call(readByName("FORMULA", b.space.anchor.Range("A1")))
			date, err := http.ParseTime(reply.Header.Get("Date"))
			if err != nil {
				return finding{Differs, "there is no such header"}
			}
			gap := time.Since(date).Abs().Truncate(time.Second)
			return holdsIf(gap <= time.Minute, fmt.Sprintf("the clocks are %s apart", gap))
		},
	},
	{
		"paste-speed", "a paste moves 11,000 cells a second, so that one of 2 million ends within Google's 180 s",
		"a large paste is halved at each time-out, until it fits",
		func(b *trial) finding {
			const rows, columns = 4000, 10
			from, to := b.newTab(), b.newTab()
			b.do(from.Add(rows, columns), to.Add(rows, columns), edits.Fill(from.Area(0, 0, rows, columns), "some text"))
			return timed(b, rows*columns, 11_000, edits.PasteValues(from.Area(0, 0, rows, columns), to.Area(0, 0, rows, columns)))
		},
	},
	{
		"update-cells-speed", "updateCells writes at least 1,000 cells a second", "",
		func(b *trial) finding {
			const rows, columns = 300, 10
			t := b.newTab()
			b.do(t.Add(rows, columns))
			return timed(b, rows*columns, 1000, t.Set(0, 0, slices.Repeat([]row{slices.Repeat(row{"some text"}, columns)}, rows)...))
		},
	},
	{"reads-side-by-side", "three reads of one tab run side by side", "a refresh is slower than modelled, and as exact", readSideBySide},
	// These come late, since a server may hang up on a large body, which ends the run.
	{
		"large-batch", "a batch of 8 MB is accepted", "it is halved until it passes",
		func(b *trial) finding { return sendPadded(b, 8_000_000) },
	},
	{
		"larger-batch", "a batch of more than 10 MiB is accepted", "",
		func(b *trial) finding { return sendPadded(b, 10<<20+1) },
	},
	{
		"refusals-use-quota", "a call that is refused uses quota", "",
		func(b *trial) finding { return exhaust(b, readByName("FORMULA", b.space.anchor.Range("Z99"))) },
	},
	{
		"post-reads-are-reads",
		"a read sent by POST uses the read quota",
		"the destination outruns its write quota, and waits out the refusals",
		func(b *trial) finding { return exhaust(b, readByFilter(b.space.anchor.Area(0, 0, 1, 1))) },
	},
}

// sendPadded makes up the size with spaces, which add nothing to the spreadsheet's history.
func sendPadded(b *trial, size int) finding {
	call := batchOf(b.space.anchor.Hide())
	call.Body = slices.Insert(call.Body, 1, bytes.Repeat([]byte(" "), size-len(call.Body))...)
	return finding{Holds, fmt.Sprintf("%d bytes, nearly all spaces, took %.1f s", size, b.call(call).Took.Seconds())}
}

func timed(b *trial, cells, leastPerSecond int, work *request) finding {
	took := b.call(batchOf(work)).Took.Seconds()
	seen := fmt.Sprintf("%d cells in %.2f s, the round trip included", cells, took)
	return holdsIf(float64(cells) >= float64(leastPerSecond)*took, seen)
}

// readSideBySide takes the first round that shows it, since any one call may be slow by chance.
func readSideBySide(b *trial) (found finding) {
	const rows, columns = 2000, 10
	// Less than this is noise.
	const slack = 100 * time.Millisecond
	t := b.newTab()
	b.do(t.Add(rows, columns), edits.Fill(t.Area(0, 0, rows, columns), 1))
	read := readByFilter(t.Area(0, 0, rows, columns))
	for range raceRounds {
		one := b.call(read).Took
		if one < slack {
			return untried("reads are too quick to tell")
		}
		var three time.Duration
		for _, reply := range b.all(read, read, read) {
			three = max(three, reply.Took)
		}
		found = holdsIf(three < 2*one+slack, fmt.Sprintf("one took %.2f s, and three at once %.2f s", one.Seconds(), three.Seconds()))
		if found.verdict == Holds {
			break
		}
	}
	return found
}

// exhaust repeats a read without pacing, and holds if that uses up the read quota.
func exhaust(b *trial, read gsheets.RawCall) finding {
	switch {
	case !b.useUpQuota:
		return untried("it would stall the account's other work for a minute; --use-up-quota allows that")
	case b.space.quota > 300:
		return untried("the quota is too high to use up")
	}
	// Earlier calls must not count, and later ones must not meet the refusal.
	b.must(wait.For(b.ctx, gsheets.QuotaWindow))
	found := flood(b, read)
	b.must(wait.For(b.ctx, gsheets.QuotaWindow))
	return found
}

func flood(b *trial, read gsheets.RawCall) finding {
	read.Unpaced = true
	// The calls may straddle two windows, and Google lets a few more than the quota pass.
	most := 3 * b.space.quota
	started := time.Now()
	for sent := 0; sent < most; sent += floodWidth {
		_, failures := b.together(slices.Repeat([]gsheets.RawCall{read}, floodWidth)...)
		for _, err := range failures {
			switch refusal := refusalIn(err); {
			case refusal == nil:
				b.must(err)
			case refusal.Status == http.StatusTooManyRequests:
				ofReads := strings.HasSuffix(refusal.Metric, "read_requests")
				return expect(object{"the read quota ran out": ofReads}, object{"the read quota ran out": true})
			}
		}
	}
	if time.Since(started) > time.Minute {
		return untried("the calls were too slow to reach the quota")
	}
	return finding{Differs, fmt.Sprintf("%d calls within a minute met no quota", most)}
}

const floodWidth = 4
