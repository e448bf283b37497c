package model

import (
	"cmp"
	"encoding/json"
	"net/http"
)

// anthropic is the streaming Messages API.
type anthropic struct{}

func (anthropic) parse(request *Request) error {
	var body struct {
		Model    string
		System   content
		Messages []struct {
			Role    string
			Content content
		}
		Tools []struct {
			Name   string
			Schema Schema `json:"input_schema"`
		}
	}
	if err := json.Unmarshal(request.Body, &body); err != nil {
		return err
	}
	request.Model, request.Side = body.Model, len(body.Tools) == 0
	request.add("system", body.System.String())
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, Tool(tool))
	}
	for _, message := range body.Messages {
		for _, part := range message.Content {
			switch part.Type {
			case "text":
				request.add(message.Role, part.Text)
			case "tool_use":
				request.add(message.Role, part.Name+" "+string(part.Input))
			case "tool_result":
				request.add(string(ToolResult), part.Content.String())
			}
		}
	}
	return nil
}

func (anthropic) send(w http.ResponseWriter, request Request, answer answer) {
	usage := answer.usage
	sendEvents(w, object{"type": "message_start", "message": object{
		"id": "msg_" + answer.id, "type": "message", "role": "assistant", "model": request.Model, "content": []any{},
		"usage": object{"input_tokens": usage.Input, "cache_read_input_tokens": usage.Cached, "output_tokens": 1},
	}})
	index, stop := 0, "end_turn"
	sendBlock := func(block, delta object) {
		sendEvents(w,
			object{"type": "content_block_start", "index": index, "content_block": block},
			object{"type": "content_block_delta", "index": index, "delta": delta},
			object{"type": "content_block_stop", "index": index},
		)
		index++
	}
	if answer.hasText() {
		sendBlock(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": answer.text})
	}
	if call := answer.call; call != nil {
		sendBlock(
			object{"type": "tool_use", "id": "toolu_" + answer.id, "name": call.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(call.Arguments)},
		)
		stop = "tool_use"
	}
	sendEvents(w,
		object{
			"type": "message_delta", "delta": object{"stop_reason": stop},
			"usage": object{"output_tokens": usage.Output},
		},
		object{"type": "message_stop"},
	)
}

var (
	anthropicErrors = map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error",
		529: "overloaded_error",
	}
	anthropicWords = map[Failure]string{
		ContextFull:  "prompt is too long: 250000 tokens > 200000 maximum",
		UnknownModel: "model: missing",
	}
)

func (anthropic) failure(reply Reply) object {
	return object{"type": "error", "error": object{
		"type":    cmp.Or(anthropicErrors[reply.Status], "api_error"),
		"message": cmp.Or(anthropicWords[reply.Failure], "scripted failure"),
	}}
}
