// Package probe tries, on a real spreadsheet, each thing that sheetsync and its sandbox assume of Google.
//
// It works only in hidden tabs of its own, and removes them however it ends. Of people's tabs it reads just the titles.
// Nothing that it returns or says names the spreadsheet, the account or anything in them.
package probe

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// probe tries one assumption.
type probe struct {
	name, claim string
	// ifWrong is what goes wrong in sheetsync. It is empty if only the sandbox takes the claim for true.
	ifWrong string
	try     func(*trial) finding
}

// Verdict is what became of an assumption.
type Verdict string

// The verdicts.
const (
	Holds    Verdict = "holds"
	Differs  Verdict = "differs"
	NotTried Verdict = "not tried"
)

type finding struct {
	verdict Verdict
	// seen is what Google did, or why nothing was tried.
	seen string
}

func allProbes() []probe {
	return slices.Concat(
		batchProbes, readProbes, pasteProbes, cellProbes, referenceProbes, sortProbes,
		ruleProbes, tableProbes, metadataProbes, raceProbes, trafficProbes,
	)
}

// Settings configure a run.
type Settings struct {
	Google gsheets.Settings
	// UseUpQuota allows the probes that leave the account without reads for a minute each.
	UseUpQuota bool
	// Progress hears what the run is doing, a line at a time.
	Progress func(line string)
}

// TidyTime is how long a run may go on after its context has ended. Its last read and its last write may each wait a minute for quota.
const TidyTime = 150 * time.Second

// Run tries every assumption. If it fails midway, the report has what was found until then.
func Run(ctx context.Context, settings Settings) (Report, error) {
	return run(ctx, settings, allProbes())
}

func run(ctx context.Context, settings Settings, probes []probe) (report Report, err error) {
	private := newPrivacy(settings.Google)
	say := func(format string, args ...any) { settings.Progress(fmt.Sprintf(format, args...)) }
	settings.Google.Notify = func(format string, args ...any) { settings.Progress(private.hide(fmt.Sprintf(format, args...))) }
	space, err := newWorkspace(ctx, settings.Google, private)
	if err != nil {
		return report, private.hideIn(err)
	}
	started := time.Now()
	err = space.open(ctx)
	if err == nil {
		for i, p := range probes {
			found := finding{NotTried, "the run ended early"}
			if err == nil {
				say("[%d/%d] %s", i+1, len(probes), p.name)
				found, err = p.run(&trial{space: space, ctx: ctx, useUpQuota: settings.UseUpQuota})
			}
			report.Results = append(report.Results, Result{p.name, p.claim, p.ifWrong, found.verdict, found.seen})
		}
	}
	if err != nil && ctx.Err() != nil {
		err = errors.New("stopped by a signal")
		say("Removing the probe's tabs. A second signal leaves them for the next run to remove")
	}
	err = private.hideIn(err)
	tidying, stop := wait.Outlive(ctx, TidyTime)
	defer stop()
	if untidy := space.close(tidying); untidy != nil {
		const advice = "hidden tabs whose titles start with %q are left; run probe again to remove them: %w"
		err = errors.Join(err, fmt.Errorf(advice, titlePrefix, private.hideIn(untidy)))
	}
	report.Calls = int(space.calls.Load())
	report.Took = time.Since(started)
	return report, err
}

// repeat tries again, for about half a minute, while the failure may pass.
func repeat(ctx context.Context, mayPass func(error) bool, try func() error) error {
	err := try()
	for pause := time.Second; pause <= 16*time.Second && mayPass(err); pause *= 2 {
		if stop := wait.For(ctx, pause); stop != nil {
			return stop
		}
		err = try()
	}
	return err
}

func isUnanswered(err error) bool { return errors.Is(err, gsheets.ErrUnanswered) }

// run returns an error if the other probes need not be tried either.
func (p probe) run(b *trial) (finding, error) {
	var found finding
	// After a write that may or may not have landed, the probe starts over in new tabs.
	err := repeat(b.ctx, isUnanswered, func() (err error) {
		found, err = p.tryOnce(b)
		return err
	})
	if full, isFull := errors.AsType[*gsheets.FullError](err); isFull {
		err = tooFull(full)
	} else if refusal := refusalIn(err); refusal != nil {
		found = finding{Differs, "a step was refused: " + b.space.private.hide(refusal.Error())}
		err = nil
	}
	// Tabs that someone has deleted would pass for a difference.
	if err == nil && found.verdict == Differs {
		err = b.space.checkIntact(b.ctx)
	}
	if err != nil {
		return finding{NotTried, "the run ended here"}, err
	}
	return found, nil
}

// stopped carries the error of a call that a probe needed. It is a panic, so that a probe reads as a list of steps.
type stopped struct{ error }

func (p probe) tryOnce(b *trial) (found finding, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case stopped:
			err = cause.error
		case runtime.Error:
			found = finding{Differs, "a reply lacks a part that was asked for: " + cause.Error()}
		default:
			err = fmt.Errorf("probe %s: %v", p.name, cause)
		}
	}()
	return p.try(b), nil
}

// expect compares values as JSON, so that 1 equals 1.0 and not "1".
func expect(got, want any) finding {
	if !same(got, want) {
		return finding{Differs, fmt.Sprintf("got %s, want %s", excerpt(got, 300), excerpt(want, 300))}
	}
	return finding{Holds, excerpt(got, 100)}
}

func holdsIf(holds bool, seen string) finding {
	if holds {
		return finding{Holds, seen}
	}
	return finding{Differs, seen}
}

// untried stands for a probe that cannot be made.
func untried(reason string) finding { return finding{NotTried, reason} }
