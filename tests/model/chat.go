package model

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// chat is OpenAI's Chat Completions API, streamed or not.
type chat struct{}

// dashboardLine starts grok's errand after each turn, which it sends with the conversation and all its tools.
const dashboardLine = "<system-reminder>Write an ultra-short dashboard"

func (chat) parse(request *Request) error {
	type function struct {
		Name, Arguments string
		Parameters      Schema
	}
	var body struct {
		Model    string
		Messages []struct {
			Role      string
			Content   content
			ToolCalls []struct{ Function function } `json:"tool_calls"`
		}
		Tools []struct{ Function function }
	}
	if err := json.Unmarshal(request.Body, &body); err != nil {
		return err
	}
	for _, tool := range body.Tools {
		request.Tools = append(request.Tools, Tool{tool.Function.Name, tool.Function.Parameters})
	}
	last := ""
	for _, message := range body.Messages {
		last = message.Content.String()
		for _, call := range message.ToolCalls {
			last += call.Function.Name + " " + call.Function.Arguments
		}
		request.add(message.Role, last)
	}
	// A single tool is the form in which an errand's answer is wanted.
	request.Model, request.Side = body.Model, len(body.Tools) <= 1 || strings.HasPrefix(last, dashboardLine)
	return nil
}

func (chat) send(w http.ResponseWriter, request Request, answer answer) {
	message, finish := object{"role": "assistant", "content": answer.text}, "stop"
	if call := answer.call; call != nil {
		function := object{"name": call.Name, "arguments": encode(call.Arguments)}
		var calls []object
		for i := range answer.times {
			id := "call_" + answer.id + strconv.Itoa(i)
			calls = append(calls, object{"index": i, "id": id, "type": "function", "function": function})
		}
		message = object{"role": "assistant", "tool_calls": calls}
		if answer.hasText() {
			message["content"] = answer.text
		}
		finish = "tool_calls"
	}
	completion := func(choice object) object {
		choice["index"] = 0
		return object{
			"id":      "chatcmpl-" + answer.id,
			"object":  "chat.completion.chunk",
			"created": request.At.Unix(),
			"model":   request.Model,
			"choices": []object{choice},
		}
	}
	var asked struct{ Stream bool }
	_ = json.Unmarshal(request.Body, &asked) // parse has read it
	last := completion(object{"delta": object{}, "finish_reason": finish})
	if !asked.Stream {
		last = completion(object{"message": message, "finish_reason": finish})
	}
	usage := answer.usage
	last["usage"] = object{
		"prompt_tokens": usage.Input + usage.Cached, "prompt_tokens_details": object{"cached_tokens": usage.Cached},
		"completion_tokens": usage.Output, "total_tokens": usage.Total(),
	}
	if !asked.Stream {
		sendJSON(w, http.StatusOK, last)
		return
	}
	sendEvents(w, completion(object{"delta": message}), last)
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}

func (chat) failure(reply Reply) object { return responses{}.failure(reply) }
