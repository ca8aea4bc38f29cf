# Every instance runs this same file. docs/sync/config.md describes the keys.
credentials: ${GOOGLE_CREDENTIALS}
listen: 0.0.0.0:8080
webhook_secret: ${WEBHOOK_SECRET}
status_token: ${STATUS_TOKEN}
broker: ${BROKER_URL}

syncs:
  # Each visible tab is a sync with a table of its own, and one instance runs them all. The instances share out spreadsheets.
  - spreadsheet: ${SPREADSHEET}
    mysql:
      dsn: ${MYSQL_DSN}
