# The source, in the form of Airbyte's connector registry. A file describes one role; the other is in metadata.yaml.
metadataSpecVersion: "1.0"
data:
  name: Google Sheets (sheetsync)
  definitionId: 56563d7c-ea2f-473d-8bce-a85d5dab5001
  connectorType: source
  connectorSubtype: api
  dockerRepository: ghcr.io/sheetsync/source-sheetsync
  dockerImageTag: 0.2.0
  documentationUrl: https://github.com/sheetsync/sheetsync/blob/main/docs/connector/reading.md
  githubIssueLabel: source-sheetsync
  license: MIT
  releaseStage: alpha
  supportLevel: community
  allowedHosts:
    hosts: [sheets.googleapis.com, oauth2.googleapis.com]
  tags: ["language:go"]
