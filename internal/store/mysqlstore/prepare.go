package mysqlstore

import (
	"context"
	"fmt"
)

// preparedName is that of the statement which prepare was given at some place.
func preparedName(place int) string { return fmt.Sprint("sheetsync_", place) }

// prepare spells what has the server read some statements and check the rights for them, without running them. Their texts are sent
// ahead of the settings, which may change how quoted text is read.
func prepare(settings string, statements ...string) string {
	var send, read string
	for place, statement := range statements {
		send += "SET @" + preparedName(place) + " = " + quoteText(statement) + "; "
		read += fmt.Sprintf("; PREPARE %[1]s FROM @%[1]s", preparedName(place))
	}
	return send + settings + read[len("; "):]
}

// checkStatements fails if the server would not take one of the statements.
func (s *session) checkStatements(ctx context.Context, statements ...string) error {
	sql := prepare("", statements...)
	for place := range statements {
		sql += "; DEALLOCATE PREPARE " + preparedName(place)
	}
	return s.exec(ctx, sql)
}
