package fence

import (
	"net/http"
	"regexp"

	"golang.org/x/time/rate"
)

// Pacer keeps the calls of many processes under one quota. Each connector
// command paces only itself, and starts with a full minute's budget.
type Pacer struct{ reads, writes *rate.Limiter }

// NewPacer takes the quota for reads, and separately for writes.
func NewPacer(perMinute int) *Pacer {
	// A minute then holds at most 85% of the quota.
	// An even pace keeps each wait far below a connector's timeouts.
	limiter := func() *rate.Limiter { return rate.NewLimiter(rate.Limit(perMinute)*0.75/60, max(1, perMinute/10)) }
	return &Pacer{limiter(), limiter()}
}

var readsByPost = regexp.MustCompile(`:(getByDataFilter|batchGetByDataFilter|search)$`)

func (p *Pacer) wait(r *http.Request) error {
	if r.Method == http.MethodGet || readsByPost.MatchString(r.URL.Path) {
		return p.reads.Wait(r.Context())
	}
	return p.writes.Wait(r.Context())
}
