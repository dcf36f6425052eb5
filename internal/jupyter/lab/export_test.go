package lab

const OwnSchema = ownSchema

// SchemaOf returns the schema in which requests go to a tab.
func SchemaOf(t Tab) string {
	b := t.(*tab).bus
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.schema
}
