package agent

import (
	"cmp"
	"context"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/cluster"
	"github.com/sheetsync/sheetsync/internal/agent/schedule"
	"github.com/sheetsync/sheetsync/internal/gsheets"
)

// accounts are the ways to Google of an agent's syncs.
type accounts struct {
	fallback gsheets.Credentials
	clients  map[gsheets.Credentials]*gsheets.Client
	// pacers has one for each quota, by accountName.
	pacers map[string]*gsheets.Pacer
	turns  map[*gsheets.Pacer]*schedule.Turns
}

// accountName is the same for two keys of one service account. Two sign-ins of one person cannot be told to be so.
func accountName(c gsheets.Credentials) string {
	return cmp.Or(strings.ToLower(c.Email), c.ClientID+" "+c.RefreshToken)
}

// newAccounts makes no call.
func (a *Agent) newAccounts(ctx context.Context) (*accounts, error) {
	all := &accounts{
		fallback: a.Google.Credentials,
		clients:  map[gsheets.Credentials]*gsheets.Client{},
		pacers:   map[string]*gsheets.Pacer{},
		turns:    map[*gsheets.Pacer]*schedule.Turns{},
	}
	for _, entry := range a.Syncs {
		settings := a.Google
		settings.Credentials = all.credentials(entry)
		if all.clients[settings.Credentials] != nil {
			continue
		}
		name := accountName(settings.Credentials)
		settings.Pacer = all.pacers[name]
		client, err := gsheets.New(ctx, settings)
		if err != nil {
			return nil, err
		}
		all.clients[settings.Credentials] = client
		all.pacers[name] = client.Pacer()
		all.turns[client.Pacer()] = schedule.NewTurns(client.Pacer())
	}
	return all, nil
}

func (all *accounts) credentials(entry Settings) gsheets.Credentials {
	return *cmp.Or(entry.Credentials, &all.fallback)
}

func (all *accounts) client(entry Settings) *gsheets.Client {
	return all.clients[all.credentials(entry)]
}

// newGroup returns a place among those who take turns at an entry's quota.
func (all *accounts) newGroup(entry Settings) *schedule.Group {
	return all.turns[all.client(entry).Pacer()].NewGroup()
}

// share gives this instance an equal part of each quota with the others that may spend it, of so many that are known to run.
func (all *accounts) share(entries []Settings, instances int) {
	for _, pacer := range all.pacers {
		// Each spreadsheet is synced by one instance, so there are no more spenders than those. Every instance looks for new tabs.
		most := 0
		placed := map[string]bool{}
		runOn := map[string]bool{}
		for _, entry := range entries {
			if all.client(entry).Pacer() != pacer {
				continue
			}
			runOn[entry.RunsOn] = true
			if isPlaced(entry) {
				placed[entry.Spreadsheet] = true
			} else {
				most++
			}
			if entry.Tab == "" {
				most += cluster.MaxInstances
			}
		}
		running := max(instances, len(runOn))
		pacer.Share(min(most+len(placed), running), running)
	}
}
