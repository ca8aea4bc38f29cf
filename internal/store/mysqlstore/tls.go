package mysqlstore

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/sheetsync/sheetsync/internal/loopback"
)

// applyTLS takes the mysql client's ssl-mode and ssl-ca out of the parameters, where the driver would take them for variables.
func applyTLS(config *mysql.Config) error {
	// An unset variable in a config must not turn encryption off.
	for _, name := range []string{"ssl-mode", "ssl-ca"} {
		if value, given := config.Params[name]; given && value == "" {
			return fmt.Errorf("the MySQL address has an empty %s; give it a value or leave it out", name)
		}
	}
	mode := strings.ToUpper(config.Params["ssl-mode"])
	path := config.Params["ssl-ca"]
	delete(config.Params, "ssl-mode")
	delete(config.Params, "ssl-ca")
	host, _, _ := net.SplitHostPort(config.Addr) // a socket has none
	if mode+path+config.TLSConfig == "" && config.Net != "unix" && !loopback.Is(host) {
		mode = "PREFERRED" // as in the mysql client
	}
	switch {
	case mode == "DISABLED":
		config.TLS, config.TLSConfig = nil, "false"
	case mode == "PREFERRED", mode == "REQUIRED":
		config.TLS, config.AllowFallbackToPlaintext = &tls.Config{InsecureSkipVerify: true}, mode == "PREFERRED"
	// Without ssl-ca any public authority counts, so the host name must be checked too.
	case mode == "VERIFY_CA", mode == "VERIFY_IDENTITY", mode == "" && path != "" && config.TLSConfig == "":
		config.TLS, config.AllowFallbackToPlaintext = &tls.Config{ServerName: host}, false
	case mode != "":
		return errors.New("the MySQL address has an unknown ssl-mode; use DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	if path != "" {
		if err := trustOnly(config, path, mode == "VERIFY_CA"); err != nil {
			return err
		}
	}
	if config.TLS == nil || mode+path == "" {
		return nil
	}
	// FormatDSN spells only settings that have a name, and would otherwise give an address without encryption.
	config.TLSConfig = fmt.Sprintf("sheetsync-%x", digest(mode+"\x00"+path+"\x00"+host))
	return mysql.RegisterTLSConfig(config.TLSConfig, config.TLS)
}

// trustOnly puts the authorities of a file in place of the system's.
func trustOnly(config *mysql.Config, path string, anyHost bool) error {
	if config.TLS == nil || config.TLS.InsecureSkipVerify {
		return errors.New(
			"the MySQL address has ssl-ca beside a setting that checks no certificate; use ssl-mode=VERIFY_IDENTITY or VERIFY_CA",
		)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("read the ssl-ca of the MySQL address: %w", err)
	}
	config.TLS.RootCAs = x509.NewCertPool()
	if !config.TLS.RootCAs.AppendCertsFromPEM(text) {
		return fmt.Errorf("the ssl-ca of the MySQL address, %s, has no certificate; give a PEM file", path)
	}
	if anyHost {
		config.TLS.InsecureSkipVerify = true
		config.TLS.VerifyConnection = signedBy(config.TLS.RootCAs)
	}
	return nil
}

// signedBy checks a certificate but not its host name, which those that servers make for themselves lack.
func signedBy(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}
