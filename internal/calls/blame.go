package calls

import "errors"

// blamed is an error that came from a call.
type blamed struct {
	error
	whom string
}

func (b blamed) Unwrap() error { return b.error }

// Blame marks an error that came from the last failed call to someone. Any other it returns as it is.
func (w *Watch) Blame(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for whom, failure := range w.failures {
		if errors.Is(err, failure) {
			return blamed{err, whom}
		}
	}
	return err
}

// Blamed returns who was called, for an error that Blame has marked, and else "".
func Blamed(err error) string {
	b, _ := errors.AsType[blamed](err)
	return b.whom
}
