package config

import _ "embed"

// Schema is the policy's JSON Schema, for editors and for the manual page. The loader never reads it.
//
//go:embed policy.schema.json
var Schema []byte
