package model

import (
	"encoding/json"
	"net/http"
	"strings"
)

// responses is OpenAI's streaming Responses API.
type responses struct{}

func (responses) parse(request *Request) error {
	var body struct {
		Model, Instructions string
		Input               []struct {
			Type, Role, Name, Arguments, Input string
			Content, Output                    content
		}
		Tools []struct {
			Name   string
			Schema Schema `json:"parameters"`
		}
		Text struct{ Format object }
	}
	if err := json.Unmarshal(request.Body, &body); err != nil {
		return err
	}
	request.Model, request.Side = body.Model, body.Text.Format != nil || len(body.Tools) == 0
	request.add("system", body.Instructions)
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, Tool(tool))
	}
	for _, item := range body.Input {
		switch item.Type {
		case "message", "":
			request.add(item.Role, item.Content.String())
		case "function_call", "custom_tool_call":
			request.add(string(Assistant), item.Name+" "+item.Arguments+item.Input)
		case "function_call_output", "custom_tool_call_output":
			request.add(string(ToolResult), item.Output.String())
		}
	}
	return nil
}

func (responses) send(w http.ResponseWriter, _ Request, answer answer) {
	sendItem := func(item object) { sendEvents(w, object{"type": "response.output_item.done", "item": item}) }
	if answer.hasText() {
		phase := "final_answer"
		if answer.call != nil {
			phase = "commentary"
		}
		content := []object{{"type": "output_text", "text": answer.text}}
		sendItem(object{"type": "message", "role": "assistant", "phase": phase, "content": content})
	}
	if call := answer.call; call != nil {
		item := object{
			"type": "function_call", "call_id": "call_" + answer.id,
			"name": call.Name, "arguments": encode(call.Arguments),
		}
		if namespace, name, grouped := strings.Cut(call.Name, "."); grouped {
			item["namespace"], item["name"] = namespace, name
		}
		sendItem(item)
	}
	usage := answer.usage
	sendEvents(w,
		object{"type": "response.completed", "response": object{"id": "resp_" + answer.id, "usage": object{
			"input_tokens": usage.Input + usage.Cached, "input_tokens_details": object{"cached_tokens": usage.Cached},
			"output_tokens": usage.Output, "total_tokens": usage.Total(),
		}}},
	)
}

var openAIWords = map[Failure]string{
	ContextFull:  "This model's maximum context length is 200000 tokens. Your messages resulted in 250000 tokens.",
	UnknownModel: "The model `missing` does not exist or you do not have access to it.",
}

func (responses) failure(reply Reply) object {
	if words, known := openAIWords[reply.Failure]; known {
		return object{"error": object{"type": "invalid_request_error", "code": reply.Failure, "message": words}}
	}
	return object{"error": object{"type": "scripted", "code": reply.Status, "message": "scripted failure"}}
}
