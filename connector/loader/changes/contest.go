package changes

import "slices"

// Contest finds the winner among the numbered rows of each key. The zero value is ready for use.
type Contest struct {
	best                  map[string]contestant
	superseded, deletions []int
}

type contestant struct {
	Version
	row int
}

// Enter takes the next row.
func (c *Contest) Enter(key string, version Version, row int) {
	if key == "" {
		if version.Deleted {
			c.deletions = append(c.deletions, row)
		}
		return
	}
	if c.best == nil {
		c.best = map[string]contestant{}
	}
	winner := contestant{version, row}
	if loser, repeated := c.best[key]; repeated {
		if !winner.Supersedes(loser.Version) {
			winner, loser = loser, winner
		}
		c.superseded = append(c.superseded, loser.row)
	}
	c.best[key] = winner
}

// EachDeletion visits the keys whose winner so far stands for a deletion.
func (c *Contest) EachDeletion(visit func(key string, version Version)) {
	for key, winner := range c.best {
		if winner.Deleted {
			visit(key, winner.Version)
		}
	}
}

// Losers ends the contest. It returns, in order, the rows that another of their key wins over,
// and the winners that stand for a deletion.
func (c *Contest) Losers() (superseded, deletions []int) {
	for _, winner := range c.best {
		if winner.Deleted {
			c.deletions = append(c.deletions, winner.row)
		}
	}
	slices.Sort(c.superseded)
	slices.Sort(c.deletions)
	return c.superseded, c.deletions
}
