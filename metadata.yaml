# The destination, in the form of Airbyte's connector registry. A file describes one role; the other is in metadata.source.yaml.
metadataSpecVersion: "1.0"
data:
  name: Google Sheets (sheetsync)
  definitionId: f98a6fb5-4416-4597-8e9a-c08739c06547
  connectorType: destination
  connectorSubtype: api
  dockerRepository: ghcr.io/sheetsync/destination-sheetsync
  dockerImageTag: 0.2.0
  documentationUrl: https://github.com/sheetsync/sheetsync/blob/main/docs/connector/writing.md
  githubIssueLabel: destination-sheetsync
  license: MIT
  releaseStage: alpha
  supportLevel: community
  supportsRefreshes: true
  allowedHosts:
    hosts: [sheets.googleapis.com, oauth2.googleapis.com]
  tags: ["language:go"]
