package mysqlstore_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

type domain = valuetype.Domain

const awkward = "it's \\' \"a\"; -- ? \x00\n\r\x1a%_ 😀 \\"

// lenient is an application that allows zero dates, in a zone other than UTC.
const lenient = "?sql_mode=''&time_zone='-03:30'"

var types = []struct {
	sql    string
	domain domain
	// keyed is set if the values also serve as keys.
	keyed  bool
	values []string
}{
	{
		"BIGINT",
		domain{Class: valuetype.IntegerClass},
		true,
		list("-9223372036854775808", "9223372036854775806", "9223372036854775807", "0"),
	},
	{"BIGINT UNSIGNED", domain{Class: valuetype.IntegerClass}, true, list("18446744073709551614", "18446744073709551615")},
	{"BIGINT ZEROFILL", domain{Class: valuetype.IntegerClass}, true, list("7", "9223372036854775808")},
	{"DECIMAL(65,30)", domain{Class: valuetype.DecimalClass, Scale: 30}, true, list("0", "-0.5",
		strings.Repeat("9", 35)+"."+strings.Repeat("9", 30), strings.Repeat("9", 35)+"."+strings.Repeat("9", 29)+"8")},
	{"DECIMAL(8,2) ZEROFILL", domain{Class: valuetype.DecimalClass, Scale: 2}, true, list("1.5", "0")},
	{
		"DOUBLE",
		domain{Class: valuetype.FloatClass},
		true,
		list("0.1", "0.30000000000000004", "1.7976931348623157e+308", "5e-324", "-100000000000000000000"),
	},
	{"FLOAT", domain{Class: valuetype.FloatClass, Scale: 6}, false, list("1.1", "-123456", "1e+30")},
	{"BOOLEAN", domain{Class: valuetype.BooleanClass}, true, list("true", "false", "2", "-1")},
	{"BIT(1)", domain{Class: valuetype.BooleanClass}, true, list("true", "false")},
	{"BIT(64)", domain{Class: valuetype.IntegerClass}, true, list("0", "49", "18446744073709551615")},
	{"YEAR", domain{Class: valuetype.IntegerClass}, true, list("0", "1901", "2155")},
	{"DATE", domain{Class: valuetype.DateClass}, true, list("0000-00-00", "2027-00-00", "0001-01-01", "9999-12-31")},
	{"TIME(6)", domain{Class: valuetype.TimeClass, Scale: 6}, true, list("-838:59:59", "-00:00:00.000001", "00:00:00", "25:00:00.5")},
	{
		"DATETIME(6)",
		domain{Class: valuetype.DateTimeClass, Scale: 6},
		true,
		list("0000-00-00 00:00:00", "2027-03-28 02:30:00.000001", "9999-12-31 23:59:59.999999"),
	},
	{
		"TIMESTAMP(3)",
		domain{Class: valuetype.InstantClass, Scale: 3},
		true,
		list("0000-00-00 00:00:00", "1970-01-01 00:00:01", "2027-10-31 01:30:00.12"),
	},
	{
		"ENUM('2','1','it''s','a\\\\b','x,y','l\\nf','')",
		domain{Class: valuetype.EnumClass, Choices: list("2", "1", "it's", `a\b`, "x,y", "l\nf", "")},
		true,
		list("1", "2", "it's", `a\b`, "x,y", "l\nf"),
	},
	{
		"ENUM('😀','🙁?','?','é') COLLATE utf8mb4_bin",
		domain{Class: valuetype.EnumClass, Choices: list("😀", "🙁?", "?", "é")},
		true,
		list("😀", "🙁?", "?", "é"),
	},
	{"SET('4','b','1')", domain{Class: valuetype.SetClass, Choices: list("4", "b", "1")}, true, list("1", "4", "4,b,1")},
	{"SET('a','😀','🙁') COLLATE utf8mb4_bin", domain{Class: valuetype.SetClass, Choices: list("a", "😀", "🙁")}, true, list("🙁", "a,😀")},
	{"JSON", domain{Class: valuetype.JSONClass}, false, list(`{"a": [1, "😀\\\""]}`, "null", `""`, "18446744073709551615")},
	{"VARBINARY(8)", domain{Class: valuetype.BinaryClass}, true, list("0x00", "0x0000", "0xff275c")},
	{"BINARY(2)", domain{Class: valuetype.BinaryClass}, true, list("0x0000", "0x2000")},
	{"VARCHAR(40)", domain{}, true, list(awkward, "007", "NULL", "'); DROP TABLE t; --")},
	{"VARCHAR(9) CHARACTER SET latin1", domain{}, true, list("é€ÿ", "b")},
	{"CHAR(9) CHARACTER SET utf16", domain{}, true, list("😀", " b")},
	{"LONGTEXT", domain{}, false, list(strings.Repeat("é'", 20_000), " ")},
}

func TestValuesRoundTrip(t *testing.T) {
	each(t, func(f *fixture) {
		f.connectAs(f.dsn + lenient)
		for n, typ := range types {
			f.Log(typ.sql)
			f.exec(fmt.Sprintf("CREATE TABLE t%d (id INT PRIMARY KEY, v %s NULL)", n, typ.sql))
			s := f.open("t" + itoa(n))
			f.equal(s.schema.Columns[1], store.Column{Name: "v", Domain: typ.domain})

			var inserts, updates []merge.Write
			var rows []merge.Row
			var stored []string
			for i, value := range append(typ.values, "") {
				rows, stored = append(rows, merge.Row{itoa(i), value}), append(stored, itoa(i)+"|"+value)
				inserts, updates = append(inserts, insert(rows[i]...)), append(updates, update(itoa(i)+"|", stored[i]))
			}
			f.equal(s.commit(inserts...), stored)
			f.equal(s.read().Rows, rows)
			f.exec(fmt.Sprintf("UPDATE t%d SET v = NULL", n))
			f.equal(s.commit(updates...), stored)
			f.exec(fmt.Sprintf("UPDATE t%d SET v = NULL", n))
			for i := range updates {
				f.equal(s.commit(updates[i]), stored[i:i+1])
			}
			f.holds(fmt.Sprintf("SELECT COUNT(*) FROM t%d WHERE v IS NULL", n), "1")
		}
	})
}

func TestEveryTypeOfKeyFindsItsOwnRow(t *testing.T) {
	each(t, func(f *fixture) {
		f.connectAs(f.dsn + lenient)
		for n, typ := range types {
			if !typ.keyed {
				continue
			}
			f.Log(typ.sql)
			f.exec(fmt.Sprintf("CREATE TABLE t%d (k %s NOT NULL, n INT, PRIMARY KEY (k))", n, typ.sql))
			s := f.open("t" + itoa(n)).watch()
			var updates, deletes []merge.Write
			var stored []string
			for _, key := range typ.values {
				f.equal(s.commit(insert(key, "0")), list(key+"|0"))
			}
			for i, key := range typ.values {
				stored = append(stored, key+"|"+itoa(i+1))
				updates, deletes = append(updates, update(key+"|0", stored[i])), append(deletes, remove(key, itoa(i+1)))
			}
			f.equal(s.commit(updates...), stored)
			f.equal(s.readKeys(slices.Concat(strangeKeys, typ.values)...), stored)
			for i, key := range typ.values {
				f.equal(s.readKeys(key), stored[i:i+1])
				f.exec(
					fmt.Sprintf(
						"SET time_zone = '+05:30', sql_mode = ''; UPDATE t%d SET n = -n WHERE n = %d; UPDATE t%[1]d SET n = ABS(n)",
						n,
						i+1,
					),
				)
				f.equal(s.changes(), list(key+" n", key+" n"))
			}
			f.equal(s.commit(deletes...), strings.Fields(strings.Repeat("deleted ", len(deletes))))
			f.equal(s.read().Rows, []merge.Row{})
		}
	})
}

func TestDescribe(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table(`id INT AUTO_INCREMENT, a INT NOT NULL, b VARCHAR(9) NOT NULL DEFAULT '', c INT,
			twice INT AS (a * 2) VIRTUAL, shape POINT, ratio FLOAT NOT NULL DEFAULT 0, hidden INT INVISIBLE,
			touched TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
			UNIQUE AB (b, a), UNIQUE Z (a), UNIQUE (c), UNIQUE (ratio), KEY (b), PRIMARY KEY (id)`,
			"INSERT INTO t (a, shape, touched) VALUES (4, POINT(1, 2), '2027-01-02')")
		integer := domain{Class: valuetype.IntegerClass}
		f.equal(s.schema, store.Schema{
			Columns: []store.Column{
				{Name: "id", Domain: integer, NeverBlank: true, Assigned: true},
				{Name: "a", Domain: integer, NeverBlank: true, Required: true},
				{Name: "b"},
				{Name: "c", Domain: integer},
				{Name: "twice", Domain: integer, ReadOnly: true},
				{Name: "shape", ReadOnly: true},
				{Name: "ratio", Domain: domain{Class: valuetype.FloatClass, Scale: 6}, NeverBlank: true},
				{Name: "touched", Domain: domain{Class: valuetype.InstantClass}, NeverBlank: true},
			},
			Keys: [][]string{{"id"}, {"a"}, {"b", "a"}},
		})
		f.equal(s.read().Rows[0][:7], merge.Row{"1", "4", "", "", "8", "POINT(1 2)", "0"})
		s.watch()
		f.exec("UPDATE t SET a = 5, shape = POINT(1, 3), hidden = 1")
		f.equal(s.changes(), list("1 a+shape+hidden+touched"))
		f.equal(f.open("absent").schema, store.Schema{})
	})
}

func TestFeaturesOfOneServer(t *testing.T) {
	each(t, func(f *fixture) {
		if f.isMySQL() {
			f.exec("SET sql_generate_invisible_primary_key = 1; CREATE TABLE t (a VARCHAR(9) NOT NULL, UNIQUE ((LOWER(a))))")
			s := f.open("t")
			f.equal(s.schema.Keys, [][]string{{"my_row_id"}})
			f.equal(s.commit(insert(blank, "x")), list("1|x"))
			return
		}
		const id = "123e4567-e89b-12d3-a456-426655440000"
		f.exec("CREATE TABLE t (id UUID PRIMARY KEY, ip INET6) WITH SYSTEM VERSIONING")
		s := f.open("t").watch()
		f.equal(s.commit(insert(id, "::1"), insert("nonsense", "")), list(id+"|::1", "id: is not a value that this column can hold"))
		f.exec("UPDATE t SET ip = '::2'")
		f.equal(s.changes(), list(id+" ip"))
		f.equal(s.commit(update(id+"|::2", id+"|")), list(id+"|"))
	})
}

func TestWhatCannotBeSynced(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec("CREATE TABLE old (id INT PRIMARY KEY) ENGINE=MyISAM; CREATE VIEW v AS SELECT 1 AS id")
		for table, saying := range map[string]string{"old": "ENGINE=InnoDB", "v": "is a view", "sync_base": "own records"} {
			_, err := f.openStore(table).Describe(f.Context())
			f.refused(err, saying)
		}
		s := f.table("a INT, b INT")
		s.view.Key = []int{0}
		_, err := s.store.Read(f.Context(), s.view)
		f.refused(err, "NOT NULL and UNIQUE")
		_, err = f.db.Open(f.Context(), "😀")
		f.refused(err, "cannot be the name")
	})
}

func TestCreate(t *testing.T) {
	each(t, func(f *fixture) {
		const name = "it's `a`; %s\\"
		s := f.open(name)
		columns := []store.Column{{Name: "k`1", Required: true}, {Name: "k'2\\%d", Required: true}}
		for class, scale := range map[valuetype.Class]int{
			valuetype.TextClass: 0, valuetype.IntegerClass: 0, valuetype.DecimalClass: 30, valuetype.FloatClass: 0, valuetype.BooleanClass: 0, valuetype.DateClass: 0,
			valuetype.TimeClass: 6, valuetype.DateTimeClass: 6, valuetype.InstantClass: 6, valuetype.JSONClass: 0, valuetype.BinaryClass: 0,
		} {
			columns = append(columns, store.Column{Name: fmt.Sprint("c", class), Domain: domain{Class: class, Scale: scale}})
		}
		key := list(columns[0].Name, columns[1].Name)
		f.ok(s.store.Create(f.Context(), columns, key))
		f.is(s.store.Create(f.Context(), columns, key), store.ErrChanged)
		added := store.Column{Name: "select \"%", Domain: domain{Class: valuetype.DateClass}}
		f.ok(s.store.AddColumn(f.Context(), added))
		f.refused(s.store.AddColumn(f.Context(), added), "already has a column")
		s.describe()
		columns = append(columns, added)
		for i, c := range s.schema.Columns {
			// Which of them can be widened is another test's subject.
			columns[i].Ours = c.Ours
		}
		f.equal(s.schema, store.Schema{Columns: columns, Keys: [][]string{key}, Created: true})

		s.watch().view.Columns = key
		f.equal(s.commit(insert("a", "b"), insert("A", "b"), insert("a ", "b"), insert("á", "")), list("a|b", "A|b", "a |b", "á|"))
		f.exec("UPDATE `it's ``a``; %s\\` SET `select \"%` = '2027-01-02' WHERE `k``1` = 'á'")
		f.equal(s.changes(), list(`"á", "" select "%`))
	})
}

func TestAddColumnNeverBlocksWrites(t *testing.T) {
	each(t, func(f *fixture) {
		more := store.Column{Name: "more"}
		f.exec("CREATE TABLE packed (id INT PRIMARY KEY) ROW_FORMAT=COMPRESSED")
		f.ok(f.open("packed").store.AddColumn(f.Context(), more))
		f.refused(f.table("id INT PRIMARY KEY, body TEXT, FULLTEXT (body)").store.AddColumn(f.Context(), more), "add it yourself")
	})
}

func TestCreateWide(t *testing.T) {
	each(t, func(f *fixture) {
		for width, fits := range map[int]bool{190: true, 900: false, 1100: false} {
			columns := []store.Column{{Name: "id", Assigned: true}}
			for i := range width {
				columns = append(columns, store.Column{Name: "c" + itoa(i)})
			}
			s := f.open("t" + itoa(width))
			err := s.store.Create(f.Context(), columns, list("id"))
			if !fits {
				f.refused(err, "sync fewer")
				continue
			}
			f.ok(err)
			s.describe()
			row := strings.Fields("1" + strings.Repeat(" "+strings.Repeat("x", 40), width))
			f.equal(s.watch().commit(insert(row...)), list(strings.Join(row, "|")))
		}
	})
}

func TestAShortenedValueIsNeverWritten(t *testing.T) {
	each(t, func(f *fixture) {
		f.equal(f.table("id INT PRIMARY KEY, body LONGTEXT").commit(insert("2", sheetcell.Shorten(strings.Repeat("é", 90000)))),
			list("body: "+merge.OnlyTheStart))
	})
}
