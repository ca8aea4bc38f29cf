package mysqlstore

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// bucketCount is how many groups a table's rows fall into. A change to one row has its whole bucket fetched.
const bucketCount = 1024

// checksum stands for a set of rows, in any order.
type checksum struct {
	rows int
	// hashes is the XOR of the rows' hashes. Those include the key, so no two cancel out.
	hashes uint64
}

func checksumIn(fields [][]byte) (checksum, error) {
	hashes, err := strconv.ParseUint(string(fields[1]), 10, 64)
	return checksum{rows: int(number(fields[0])), hashes: hashes}, err
}

// checksums has one for each bucket.
type checksums [bucketCount]checksum

func (c *checksums) total() (total checksum) {
	for _, bucket := range c {
		total.rows += bucket.rows
		total.hashes ^= bucket.hashes
	}
	return total
}

// bucketSet marks some of the buckets.
type bucketSet [bucketCount]bool

func (c *checksums) differing(other *checksums) (differing bucketSet) {
	for bucket := range c {
		differing[bucket] = c[bucket] != other[bucket]
	}
	return differing
}

func everyBucket() (all bucketSet) {
	for bucket := range all {
		all[bucket] = true
	}
	return all
}

// list spells the buckets for IN.
func (b *bucketSet) list() string {
	var numbers []string
	for bucket, marked := range b {
		if marked {
			numbers = append(numbers, strconv.Itoa(bucket))
		}
	}
	return strings.Join(numbers, ",")
}

// bucket is the expression for a row's bucket. Unlike a range of keys, it depends on no collation.
// CRC32 is good enough to spread rows, though not to compare them.
func (v *view) bucket() string {
	parts := joinMap(v.keyColumns, "+", func(c *column) string { return "CRC32(" + c.shown(c.quoted) + ")" })
	return fmt.Sprintf("(%s) MOD %d", parts, bucketCount)
}

// checksum selects what checksumIn takes. CONCAT gives NULL for a row that is
// longer than max_allowed_packet. A UUID stands in for it, so that it always counts as changed.
// Without the cast, MariaDB would try to read each row as a UUID too.
func (v *view) checksum() string {
	row := "IFNULL(CONCAT(" + joinMap(v.columns, ",',',", (*column).hashed) + "), CAST(UUID() AS CHAR))"
	return "COUNT(*), BIT_XOR(CAST(CONV(LEFT(SHA2(" + row + ", 256), 16), 16, 10) AS UNSIGNED))"
}

// hashed spells the column's value as bytes, so that no collation has a say. A value that may hold a comma has its length before it.
func (c *column) hashed() string {
	value := c.shown(c.quoted)
	if isUnbounded(c.Domain) {
		return fmt.Sprintf("IF(%s IS NULL, '', CONCAT(LENGTH(%s), ':', CAST(%[2]s AS BINARY)))", c.quoted, value)
	}
	return "IFNULL(CAST(" + value + " AS BINARY), '')"
}

func (s *session) tableChecksum(ctx context.Context, v *view) (total checksum, err error) {
	err = s.query(ctx, "SELECT "+v.checksum()+v.from(), func(fields [][]byte) (err error) {
		total, err = checksumIn(fields)
		return err
	})
	return total, err
}

func (s *session) bucketChecksums(ctx context.Context, v *view) (*checksums, error) {
	sums := &checksums{}
	query := "SELECT " + v.bucket() + ", " + v.checksum() + v.from() + " GROUP BY 1"
	err := s.query(ctx, query, func(fields [][]byte) (err error) {
		sums[number(fields[0])], err = checksumIn(fields[1:])
		return err
	})
	return sums, err
}

// placesOf returns where the rows of some buckets stand among all rows, in the order of the key, which only the server knows.
func (s *session) placesOf(ctx context.Context, v *view, buckets *bucketSet) (places []int, err error) {
	query := fmt.Sprintf(
		"SELECT place FROM (SELECT ROW_NUMBER() OVER (ORDER BY %s) - 1 AS place, %s AS bucket%s) numbered "+
			"WHERE bucket IN (%s) ORDER BY place",
		v.keyOrder(), v.bucket(), v.from(), buckets.list(),
	)
	err = s.query(ctx, query, func(fields [][]byte) error {
		places = append(places, int(number(fields[0])))
		return nil
	})
	return places, err
}
