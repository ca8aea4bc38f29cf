# Run it with: MYSQL_DSN='user:password@tcp(127.0.0.1:3306)/shop' sheetsync sync --config sync.yaml
# docs/sync/config.md describes every key.

# A service account's key, or the file that `sheetsync auth` writes. The path is relative to this file.
credentials: credentials.json

# For a live status page, and for hints from the sheet's trigger; see docs/sync/monitoring.md and docs/sync/realtime.md.
# listen: 127.0.0.1:8080
# webhook_secret: ${WEBHOOK_SECRET}

# To hear in your chat when a sync needs a person.
# alert_url: ${ALERT_URL}

syncs:
  # Whichever of the tab and the table is missing is made from the other.
  - spreadsheet: https://docs.google.com/spreadsheets/d/YOUR_SPREADSHEET_ID/edit
    tab: Orders
    mysql:
      dsn: ${MYSQL_DSN}
      table: orders

  # Show a part of a table, and let the database have the last word on prices.
  - spreadsheet: https://docs.google.com/spreadsheets/d/YOUR_SPREADSHEET_ID/edit
    tab: Products
    key: sku
    columns: [sku, name, price, stock, updated_at]
    read_only: [stock, updated_at]
    add_columns: false
    conflicts:
      default: last_write_wins
      price: store_wins
    time_zone: Europe/Oslo
    mysql:
      dsn: ${MYSQL_DSN}
      table: products
