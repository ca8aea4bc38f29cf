package main

// version is the release. A test holds the Dockerfile, the metadata files and the docs to it.
const version = "0.2.0"
