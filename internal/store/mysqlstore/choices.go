package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// recoverChoices mends the choices of an ENUM or a SET, whose description has
// a question mark for each emoji. It stores each choice by its number in a
// temporary table, and reads it back. Where that is not allowed the column
// counts as text, and the server alone checks what is written to it.
func (s *session) recoverChoices(ctx context.Context, t *table, c *column) error {
	if !slices.ContainsFunc(c.Domain.Choices, func(choice string) bool { return strings.Contains(choice, "?") }) {
		return nil
	}
	if s.readOnly {
		c.Domain = asText(c.Domain)
		return nil
	}
	numbers := make([]string, len(c.Domain.Choices))
	for i := range numbers {
		n := uint64(i) + 1
		if c.Domain.Class == valuetype.SetClass {
			n = 1 << i
		}
		numbers[i] = fmt.Sprintf("(%d)", n)
	}
	rows, err := s.texts(
		ctx,
		fmt.Sprintf("DROP TEMPORARY TABLE IF EXISTS %[1]s; CREATE TEMPORARY TABLE %[1]s SELECT %[2]s AS choice FROM %[3]s LIMIT 0; "+
			"INSERT INTO %[1]s (choice) VALUES %[4]s; SELECT choice FROM %[1]s ORDER BY choice; DROP TEMPORARY TABLE %[1]s",
			s.home.qualifier()+"sheetsync_choices", c.quoted, t.quoted, strings.Join(numbers, ",")),
	)
	if serverError(err).Number != 0 && !isLostRace(err) {
		c.Domain = valuetype.Domain{Class: valuetype.TextClass}
		return nil
	}
	for i, row := range rows {
		c.Domain.Choices[i] = row[0]
	}
	return err
}

// parseChoices reads a type such as enum('a','b'), in which the server doubles quotes and escapes with backslashes.
func parseChoices(fullType string) []string {
	unescaped := map[byte]byte{'0': 0, 'n': '\n', 'r': '\r', 'Z': 0x1a}
	var choices []string
	var choice strings.Builder
	inside := false
	for i := 0; i < len(fullType); i++ {
		c, last := fullType[i], i+1 == len(fullType)
		switch {
		case !inside:
			inside = c == '\''
		case c == '\\' && !last:
			i++
			if c, ok := unescaped[fullType[i]]; ok {
				choice.WriteByte(c)
			} else {
				choice.WriteByte(fullType[i])
			}
		case c != '\'':
			choice.WriteByte(c)
		case !last && fullType[i+1] == '\'':
			i++
			choice.WriteByte(c)
		default:
			choices = append(choices, choice.String())
			inside = false
			choice.Reset()
		}
	}
	return choices
}
