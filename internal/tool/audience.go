package tool

import "fmt"

// Audience is who makes a Registry's calls and reads its answers.
type Audience int

const (
	// Agent sees only targets, and is subject to the policy.
	Agent Audience = iota
	// User may name any kernel of theirs, needs no approval, and is given hints as command-line flags.
	User
)

// Hint spells an argument the way that this audience passes it.
func (a Audience) Hint(name string, value any) string {
	return fmt.Sprintf(a.Pick("%s=%v", "--%s %v"), name, value)
}

// Pick returns the wording for this audience.
func (a Audience) Pick(forAgent, forUser string) string {
	if a == User {
		return forUser
	}
	return forAgent
}
