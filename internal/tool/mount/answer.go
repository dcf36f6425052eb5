package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool"
)

const maxPictures = 4

// Answer is what a mounted tool returned.
type Answer struct {
	Content string             `json:"content"`
	IsError bool               `json:"isError"`
	Images  []imaging.Rendered `json:"-"`
}

// Text is what a model reads.
func (a Answer) Text(tool.Audience) string { return cmp.Or(a.Content, "[no text]") }

// Pictures are within the limits of every host.
func (a Answer) Pictures() []imaging.Rendered { return a.Images }

// Failed reports that the server called it an error.
func (a Answer) Failed() bool { return a.IsError }

// answerOf turns all but pictures into text, which the pipeline redacts and bounds.
func answerOf(ctx context.Context, result *protocol.CallToolResult, hide hider) Answer {
	answer := Answer{IsError: result.IsError}
	var parts []string
	hasText := false
	for _, content := range result.Content {
		switch content := content.(type) {
		case protocol.TextContent:
			parts, hasText = append(parts, content.Text), true
		case protocol.ImageContent:
			if err := answer.addPicture(ctx, content); err != nil {
				parts = append(parts, fmt.Sprintf("[an image is left out: %v]", err))
			}
		case protocol.ResourceLink:
			parts = append(parts, fmt.Sprintf("[link: %s %s]", content.Name, content.URI))
		case protocol.EmbeddedResource:
			if resource, isText := content.Resource.(protocol.TextResourceContents); isText {
				parts = append(parts, fmt.Sprintf("[%s]\n%s", resource.URI, resource.Text))
			} else {
				parts = append(parts, "[a binary resource is left out]")
			}
		default:
			parts = append(parts, "[content other than text or an image is left out]")
		}
	}
	if !hasText && result.StructuredContent != nil {
		parts = append(parts, string(result.RawStructuredContent))
	}
	answer.Content = hide.text(strings.Join(parts, "\n"))
	return answer
}

func (a *Answer) addPicture(ctx context.Context, content protocol.ImageContent) error {
	if len(a.Images) == maxPictures {
		return fmt.Errorf("a reply holds at most %d", maxPictures)
	}
	image, readable := kernel.ImageOf([]byte(tool.JSON(map[string]string{content.MIMEType: content.Data})))
	if !readable {
		return errors.New("it is empty, too large or of an unknown type")
	}
	picture, err := imaging.ForModel(ctx, image)
	if err == nil {
		a.Images = append(a.Images, picture)
	}
	return err
}
