package mysqlstore

import (
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/store"
)

// The server's error numbers. Those from 3000 are MySQL's, but for erConstraint, which is MariaDB's.
const (
	erTempWriteFailed     = 3
	erRecordChanged       = 1020
	erDiskFull            = 1021
	erWriteFailed         = 1026
	erEngineFailed        = 1030
	erOutOfMemory         = 1037
	erTooManyConnections  = 1040
	erOutOfResources      = 1041
	erDatabaseDenied      = 1044
	erLoginDenied         = 1045
	erNull                = 1048
	erNoDatabase          = 1049
	erTableExists         = 1050
	erDuplicateColumn     = 1060
	erDuplicate           = 1062
	erSyntax              = 1064
	erTableFull           = 1114
	erTooManyColumns      = 1117
	erRowTooLarge         = 1118
	erTableDenied         = 1142
	erColumnDenied        = 1143
	erNoTable             = 1146
	erUnknownVariable     = 1193
	erBinlogCacheFull     = 1197
	erUserConnections     = 1203
	erLockTimeout         = 1205
	erTooManyLocks        = 1206
	erDeadlock            = 1213
	erNoParentUnnamed     = 1216
	erHasChildUnnamed     = 1217
	erAccountLimit        = 1226
	erRightNeeded         = 1227
	erWrongSetting        = 1231
	erOutOfRange          = 1264
	erOptionPrevents      = 1290
	erUnknownZone         = 1298
	erDoesNotExist        = 1305
	erNoDefault           = 1364
	erWrongValue          = 1366
	erTooLong             = 1406
	erDefinitionChanged   = 1412
	erBinlogNeedsSuper    = 1419
	erNoDefiner           = 1449
	erHasChild            = 1451
	erNoParent            = 1452
	erRowNotLogged        = 1534
	erBinlogFailed        = 1598
	erTooManyTransactions = 1637
	erSignalNotFound      = 1643
	erSignal              = 1644
	erStatementBinlog     = 1665
	erLoginDeniedNoPass   = 1698
	erReadOnlyWork        = 1792
	erReadOnlyMode        = 1836
	erBadJSON             = 3140
	erNeedsTLS            = 3159
	erLockNoWait          = 3572
	erCheck               = 3819
	erConstraint          = 4025
	erIdleTooLong         = 4031
)

const trustAdvice = "set log_bin_trust_function_creators = 1 on the server to allow it"

// serverError returns the server's reply, or one numbered 0 if err is something else.
func serverError(err error) *mysql.MySQLError {
	if reply, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return reply
	}
	return &mysql.MySQLError{}
}

// advise adds what to do next to the errors that an operator can mend.
func advise(err error) error {
	if err == nil {
		return nil
	}
	var advice string
	switch serverError(err).Number {
	case erLoginDenied, erLoginDeniedNoPass:
		advice = "check the user and the password in the MySQL address"
	case erNoDatabase:
		advice = "create the database, or correct its name in the MySQL address"
	case erDatabaseDenied, erTableDenied, erColumnDenied:
		advice = "grant the account the rights that docs/sync/mysql.md lists under Rights"
	case erOptionPrevents, erReadOnlyWork, erReadOnlyMode:
		advice = "the server is read-only, so point the MySQL address at the primary"
	case erBinlogNeedsSuper:
		advice = trustAdvice
	case erTooManyConnections, erUserConnections, erAccountLimit:
		advice = "raise that limit of the server or the account; each synced table keeps a connection"
	case erNeedsTLS:
		advice = "add ssl-mode=VERIFY_IDENTITY, or REQUIRED to check no certificate, to the MySQL address"
	case erNoDefiner:
		advice = "create that account again, or drop the trigger that it made"
	case erStatementBinlog:
		advice = "set the server's binlog_format to ROW or MIXED"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		advice = "check that the server is running, and the host and port in the MySQL address"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		advice = "give the server's authority as ssl-ca in the MySQL address, with ssl-mode=VERIFY_CA if its certificate names no host"
	}
	switch {
	case errors.Is(err, mysql.ErrInvalidConn), errors.Is(err, driver.ErrBadConn), serverError(err).Number == erIdleTooLong:
		return fmt.Errorf("the connection to MySQL was lost: %w", err)
	case advice != "":
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}

// adviseLogin is advise for the statement in which the driver sets, as variables, the parameters that it does not know.
func adviseLogin(err error) error {
	switch serverError(err).Number {
	case erUnknownVariable, erSyntax, erWrongSetting:
		return fmt.Errorf(
			"%w; a parameter of the MySQL address must be the driver's, ssl-mode, ssl-ca, "+
				"or a variable of the server with any text in single quotes",
			err,
		)
	case erUnknownZone:
		return fmt.Errorf("%w; load the server's time zone tables, or give time_zone as an offset such as '%%2B01:00'", err)
	}
	return advise(err)
}

// isLostRace reports whether a failure is one that the next cycle is unlikely to meet.
func isLostRace(err error) bool {
	reply := serverError(err)
	return slices.Contains([]uint16{erDeadlock, erLockTimeout, erLockNoWait, erDefinitionChanged, erRecordChanged}, reply.Number) ||
		reply.Number == erDoesNotExist && strings.HasPrefix(reply.Message, "SAVEPOINT ")
}

func isDenied(err error) bool {
	code := serverError(err).Number
	return code == erTableDenied || code == erColumnDenied
}

func asLostRace(err error) error {
	if isLostRace(err) {
		return fmt.Errorf("%w, or is locked: %w", store.ErrChanged, err)
	}
	return err
}

// annotate says what failed. A Refusal is left as it is, since people read it in the sheet.
func annotate(err *error, action, table string) {
	if _, refused := errors.AsType[fault.Refusal](*err); *err != nil && !refused {
		*err = fmt.Errorf("%s table %q: %w", action, table, *err)
	}
}

func refusef(format string, args ...any) error { return fault.Refusal(fmt.Sprintf(format, args...)) }
