package gsheets

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/lazy"
)

var (
	// ErrRejected marks a call that Google found invalid and did not apply. The
	// usual cause is a change to the spreadsheet since it was last read.
	ErrRejected = errors.New("Google rejected the request") //nolint:staticcheck // Google is a name.
	// ErrBystander is the ErrRejected of requests that shared a batch with those that Google found invalid.
	ErrBystander = fmt.Errorf("%w of another tab, in a batch that was sent twice", ErrRejected)
	// ErrTooMuch marks a call that may succeed in smaller parts.
	ErrTooMuch = errors.New("Google keeps failing on a call of this size") //nolint:staticcheck // Google is a name.
	// ErrTooLarge is the ErrTooMuch of a call or a reply that is known to be over a limit.
	ErrTooLarge = fmt.Errorf("%w", ErrTooMuch)
)

// FullError is Google's refusal to add cells.
type FullError struct {
	// Limit is the number that Google gave.
	Limit int
}

func (e *FullError) Error() string {
	return fmt.Sprintf("the spreadsheet is full: Google allows it %d cells, and empty ones count; "+
		"delete unused tabs, rows or columns, or use another spreadsheet", e.Limit)
}

// In another language, only the numbers that Google has used give the sentence away.
var cellLimit = lazy.Regexp(`limit of (\d+) cells|\b([12]0000000)\b`)

// explain turns a final refusal into advice. Google may translate its
// sentences, so they only sharpen a message that is right without them.
func (c *Client) explain(r failedAttempt, write bool) error {
	id := c.settings.Spreadsheet
	account := c.settings.Credentials.account()
	configError := func(format string, args ...any) error { return fault.Errorf(fault.Config, format, args...) }
	switch {
	case r.ofToken:
		return configError("Google refused the credentials (%s); %s", r, c.credentialAdvice(r))
	case r.status == http.StatusUnauthorized:
		return configError("Google does not accept the access tokens of these credentials (%s); %s", r, c.credentialAdvice(r))
	case r.reason == "SERVICE_DISABLED":
		return configError("the Google Sheets API is disabled in the Cloud project of these credentials; enable it at "+
			"https://console.cloud.google.com/apis/library/sheets.googleapis.com, wait a few minutes and try again (%s)", r)
	case r.reason == "ACCESS_TOKEN_SCOPE_INSUFFICIENT":
		return configError("these credentials lack the scope %s; sign in again and grant it", c.settings.scope())
	case r.status == http.StatusForbidden && r.reason != "PERMISSION_DENIED":
		return configError("access to spreadsheet %s is forbidden (%s); check your organisation's policies and any proxy", id, r)
	case r.status == http.StatusForbidden && write:
		return configError("%s can only view spreadsheet %s; open Share and change its role to Editor", account, id)
	case r.status == http.StatusForbidden && c.settings.ReadOnly:
		return configError("spreadsheet %s is not shared with %s; open Share and add it as a Viewer", id, account)
	case r.status == http.StatusForbidden:
		return configError("spreadsheet %s is not shared with %s; open Share and add it as an Editor", id, account)
	case r.status == http.StatusNotFound:
		return configError(
			"the spreadsheet was not found; check spreadsheet_id or its link, best by copying the whole link from the address bar",
		)
	case r.reason == "FAILED_PRECONDITION" && !write:
		return configError("%s is an Office file such as .xlsx, not a Google spreadsheet; open it, choose "+
			"File > Save as Google Sheets, and use the link of the new copy (%s)", id, r)
	case r.status != http.StatusBadRequest:
		return fault.Errorf(fault.System, "unexpected reply from Google: %s", r)
	case strings.Contains(r.message, "protected cell"):
		return configError("a protected range is in the way; under Data > Protect sheets and ranges, let %s edit it (%s)", account, r)
	case strings.Contains(r.message, "intersects a merge"):
		return configError(
			"merged cells are in the way; select the header and the rows under it, and choose Format > Merge cells > Unmerge (%s)",
			r,
		)
	case strings.Contains(r.message, "typed column"):
		return configError(
			"a column of a table has a type that forbids this change; "+
				"set the column's type to None, or revert the table to a plain range (%s)",
			r,
		)
	case strings.Contains(r.message, tooMuchText):
		return configError("spreadsheet %s holds more text than Google allows, and may take no further edit; "+
			"use a new spreadsheet, and sync fewer rows or shorter texts to it (%s)", id, r)
	}
	if match := cellLimit().FindStringSubmatch(r.message); match != nil {
		limit, _ := strconv.Atoi(match[1] + match[2])
		return configError("%w", &FullError{limit})
	}
	return rejection(r)
}

// refusedPart is how Google begins the refusal of one part of a call, in any language.
var refusedPart = lazy.Regexp(`^Invalid (?:requests\[(\d+)\]\.(\w+)|data\[\d+\])`)

// badRequestError is the explanation of a refusal for which some part of the call may be to blame.
type badRequestError struct {
	error
	// request is the number of the request that Google names, or -1.
	request int
	// resent is set if an earlier copy of the call may have been applied.
	resent bool
}

func (e *badRequestError) Unwrap() error { return e.error }

// IsObstacle reports whether a batch is sure not to have been applied, because of something that a person has put in its way.
func IsObstacle(err error) bool {
	refusal, isRefusal := errors.AsType[*badRequestError](err)
	_, isFull := errors.AsType[*FullError](err)
	return isRefusal && !refusal.resent && !isFull && fault.KindOf(err) == fault.Config
}

// asBadRequest wraps the explanation of a refusal, unless that is about the spreadsheet or the account.
func asBadRequest(explained error, r failedAttempt, resent bool) error {
	aboutSpreadsheet := r.reason == "FAILED_PRECONDITION" || strings.Contains(r.message, tooMuchText)
	if r.status != http.StatusBadRequest || r.ofToken || aboutSpreadsheet {
		return explained
	}
	refusal := &badRequestError{error: explained, request: -1, resent: resent}
	if match := refusedPart().FindStringSubmatch(r.message); match != nil && match[1] != "" {
		refusal.request, _ = strconv.Atoi(match[1]) // a number that is too large names no request
	}
	return refusal
}

const tooMuchText = "too large to continue editing"

// RejectedError is an ErrRejected with what Google said.
type RejectedError struct {
	// Request is the kind of the request in a batch that Google names, such as "copyPaste", if it names one.
	Request string
	Words   string
}

func rejection(r failedAttempt) *RejectedError {
	rejected := &RejectedError{Words: cmp.Or(r.message, r.String())}
	if match := refusedPart().FindStringSubmatch(r.message); match != nil {
		rejected.Request = match[2]
	}
	return rejected
}

func (e *RejectedError) Error() string {
	return fmt.Sprintf("%s: %s", strings.TrimSpace(ErrRejected.Error()+" "+e.Request), e.Words)
}

func (e *RejectedError) Unwrap() error { return ErrRejected }

func (c *Client) credentialAdvice(r failedAttempt) string {
	switch {
	case strings.Contains(r.message, "short-lived token"):
		return "this machine's clock is wrong, so set it"
	case c.settings.Credentials.Email != "":
		return "the key or its service account was deleted or disabled, so create a new key for " + c.settings.Credentials.Email
	case r.reason == "deleted_client" || r.reason == "disabled_client":
		return "the OAuth client was deleted or disabled, so restore it in the Cloud console, or create another and sign in again"
	case r.reason == "invalid_client" || r.reason == "unauthorized_client":
		return "check client_id and client_secret, which must be those that the refresh token was issued to"
	}
	return "the refresh token was revoked or has expired, so sign in again. " +
		"Tokens last only 7 days while the OAuth consent screen is in Testing"
}
