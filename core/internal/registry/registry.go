// Package registry is .mam/agent-sessions.yaml: the list of resident agents.
package registry
