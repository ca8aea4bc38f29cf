package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/alert"
	"github.com/sheetsync/sheetsync/internal/broker"
	"github.com/sheetsync/sheetsync/internal/secret"
	"github.com/sheetsync/sheetsync/internal/syncconfig"
	"github.com/sheetsync/sheetsync/internal/web"
)

const (
	syncConfigFlag            = "config"
	withGoogle, withoutGoogle = true, false
)

// agentRun is an agent, and outputs that show none of its secrets.
type agentRun struct {
	agent.Agent
	web            web.Settings
	broker         *broker.Broker
	alerts         *alert.Receiver
	secrets        secret.Redactor
	stdout, stderr io.Writer
}

// runAgent wires sync or one of its subcommands.
func runAgent(needsGoogle bool, run func(*cobra.Command, *agentRun) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		path, _ := cmd.Flags().GetString(syncConfigFlag) // sync defines it for all
		config, err := syncconfig.Load(path, os.LookupEnv)
		if err != nil {
			return err
		}
		if unreadable := config.ReadCredentials(); needsGoogle {
			err = unreadable
		}
		r := newAgentRun(cmd, config)
		if err == nil {
			err = run(cmd, r)
		}
		if err == nil || errors.Is(err, errReported) || errors.Is(err, errAttention) || errors.Is(err, errStopped) {
			return err
		}
		fmt.Fprintln(r.stderr, "sheetsync:", err)
		return errReported
	}
}

func newAgentRun(cmd *cobra.Command, config *syncconfig.Config) *agentRun {
	r := &agentRun{Agent: agent.Agent{Google: config.Google, Syncs: config.Syncs}, web: config.Web, broker: config.Broker}
	r.alerts = config.Alerts
	r.ConfigPath = config.Path
	r.Google.BaseURL = apiURL()
	r.secrets.Conceal(config.Secrets()...)
	r.stdout = redactedWriter{cmd.OutOrStdout(), &r.secrets}
	r.stderr = redactedWriter{cmd.ErrOrStderr(), &r.secrets}
	r.Log = slog.New(slog.NewTextHandler(r.stderr, nil))
	return r
}

// redactedWriter takes whole lines, so that no secret is split between two writes.
type redactedWriter struct {
	out     io.Writer
	secrets *secret.Redactor
}

func (w redactedWriter) Write(lines []byte) (int, error) {
	if _, err := io.WriteString(w.out, w.secrets.Redact(string(lines))); err != nil {
		return 0, err
	}
	return len(lines), nil
}
