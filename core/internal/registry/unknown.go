package registry

import "go.yaml.in/yaml/v3"

// Unknown holds the keys that MAM does not know, so that a rewrite keeps them.
type Unknown map[string]verbatim

// verbatim is a value as it was written. Decoded and encoded again, 0123 would become 83, and 1.10 become 1.1.
type verbatim struct{ node *yaml.Node }

func (v *verbatim) UnmarshalYAML(node *yaml.Node) error {
	// The decoder refuses aliases that contain themselves or multiply without bound.
	if err := node.Decode(new(any)); err != nil {
		return err
	}
	v.node = withoutAliases(node)
	return nil
}

func (v verbatim) MarshalYAML() (any, error) { return v.node, nil }

// text is empty for anything but a scalar.
func (v verbatim) text() string {
	if v.node == nil {
		return ""
	}
	return v.node.Value
}

// withoutAliases makes a copy that stands alone: a rewrite may drop an anchor, or move it below its alias.
func withoutAliases(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return withoutAliases(node.Alias)
	}
	alone := yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		alone.Content = append(alone.Content, withoutAliases(child))
	}
	return &alone
}
