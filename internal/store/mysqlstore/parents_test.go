package mysqlstore_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
)

func (s *synced) lookUp(column, name string) (store.Parents, error) {
	return store.ParentsIn(s.Context(), s.store, store.Lookup{Column: column, Name: store.Setting{Text: name, Place: "here:"}})
}

// spelled takes the results of a read of parents.
func (s *synced) spelled(parents []store.Parent, err error) (texts []string) {
	s.Helper()
	s.ok(err)
	for _, p := range parents {
		texts = append(texts, p.ID+" "+p.Name)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// followAdvice wants a lookup to be refused with a GRANT that mends it.
func (s *synced) followAdvice(name string) {
	s.Helper()
	_, err := s.lookUp("p_id", name)
	grant := regexp.MustCompile(`GRANT .* TO [^ ,]+`).FindString(fmt.Sprint(err))
	if grant == "" {
		s.Fatalf("got %v, want advice", err)
	}
	s.exec(grant)
	s.describe()
	_, err = s.lookUp("p_id", name)
	s.ok(err)
}

func TestLookupsNeedOnlyTwoColumnsOfTheParent(t *testing.T) {
	for name, grant := range map[string]string{
		"the whole child":   "SELECT, UPDATE ON t",
		"a child to read":   "SELECT ON t",
		"some of its cells": "SELECT (id, p_id), UPDATE (p_id) ON t",
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(f *fixture) {
				f.exec(`CREATE TABLE p (id INT PRIMARY KEY, name TEXT, phone TEXT); INSERT INTO p VALUES (1, 'Ann', '1'), (2, 'Bob', '2');
					CREATE TABLE t (id INT PRIMARY KEY, p_id INT, more INT, FOREIGN KEY (p_id) REFERENCES p (id)); INSERT INTO t VALUES (1, 1, 1)`)
				f.leastRights(grant, "SELECT (id, name), UPDATE (phone) ON p")
				s := f.open("t")
				if strings.Contains(grant, "(") && !f.isMySQL() {
					s.followAdvice("name")
				}
				parents, err := s.lookUp("p_id", "name")
				f.ok(err)
				all, fits, err := parents.All(f.Context(), 2)
				f.equal([]any{s.spelled(all, err), fits}, []any{list("1 Ann", "2 Bob"), true})
				f.equal(s.spelled(parents.Named(f.Context(), list("BOB"))), list("2 Bob"))
				if strings.Contains(grant, "UPDATE") {
					s.view.Columns = list("id", "p_id")
					f.equal(s.commit(update("1|1", "1|2")), list("1|2"))
				}

				s.followAdvice("phone")
			})
		})
	}
}

func TestParentsOfOtherTypesAndDatabases(t *testing.T) {
	each(t, func(f *fixture) {
		other := newFixture(f, f.server)
		other.exec(`CREATE TABLE p (id BINARY(2) PRIMARY KEY, code VARCHAR(9) CHARACTER SET latin1 COLLATE latin1_bin,
				day DATE, size ENUM('S', 'M'), n INT);
			INSERT INTO p VALUES (0x0001, 'Åsa', '2027-01-02', 'M', 0), (0x0002, 'it''s', NULL, 'S', 12)`)
		f.Cleanup(func() { f.exec("DROP TABLE t") })
		s := f.table("id INT PRIMARY KEY, p_id BINARY(2), FOREIGN KEY (p_id) REFERENCES " + other.database() + ".p (id)")
		typed := list("åSA", "it's", "2027-01-02", "m", "12", "日本", `\`)
		for name, want := range map[string][]string{
			"code": list("0x0001 Åsa", "0x0002 it's"), "day": list("0x0001 2027-01-02"), "size": list("0x0001 M"), "n": list("0x0002 12"),
		} {
			parents, err := s.lookUp("p_id", name)
			f.ok(err)
			f.equal(s.spelled(parents.Named(f.Context(), typed)), want)
			found, err := parents.WithIDs(f.Context(), list("0x0002", "0x0003", "x'"))
			f.ok(err)
			f.equal(slices.Collect(maps.Keys(found)), list("0x0002"))
		}
	})
}

func TestLittleIsSentOfALongParent(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec(
			`CREATE TABLE p (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20)); INSERT INTO p (name) VALUES ('Ann'), ('Ann'), ('Ann'), ('Ann');
			INSERT INTO p (name) SELECT 'Ann' FROM p a, p b, p c, p d, p e, p f`,
		)
		s := f.table("id INT PRIMARY KEY, p_id INT, FOREIGN KEY (p_id) REFERENCES p (id)")
		parents, err := s.lookUp("p_id", "name")
		f.ok(err)
		before, err := mysqlstore.BytesSent(f.Context(), s.store)
		f.ok(err)
		_, fits, err := parents.All(f.Context(), 500)
		f.ok(err)
		f.equal(fits, false)
		f.equal(s.spelled(parents.Named(f.Context(), list("ann"))), list("1 Ann", "2 Ann", "3 Ann", "4 Ann"))
		after, err := mysqlstore.BytesSent(f.Context(), s.store)
		f.ok(err)
		if after-before > 1000 {
			f.Errorf("the server sent %d bytes", after-before)
		}
	})
}
