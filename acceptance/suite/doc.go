// Package suite is the connectors' acceptance suite. It drives only the built
// binary or the images, and sees the spreadsheet only through the Sheets API, so
// the same cases run against the sandbox and against Google.
//
// docs/project/acceptance.md lists its settings, its cases and its probes.
package suite
