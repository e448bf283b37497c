package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
)

// The scripted model does everything in the shell, but takes a request with a single tool for an errand.
var tools = []object{
	{"function": object{"name": "shell", "parameters": object{"properties": object{"command": object{}}}}},
	{"function": object{"name": "list_dir"}},
}

type answer struct {
	Choices []struct {
		Message struct {
			Content   string
			ToolCalls []struct{ Function struct{ Arguments string } } `json:"tool_calls"`
		}
	}
	Usage struct {
		Input  int64 `json:"prompt_tokens"`
		Output int64 `json:"completion_tokens"`
	}
}

func (c *conversation) turn(ctx context.Context, prompt string) error {
	appendLine(inHome("history.jsonl"), string(encode(object{"display": prompt, "conversationId": c.id})))
	c.add(object{"role": "user", "content": prompt},
		object{"type": "USER_INPUT", "content": "<USER_REQUEST>\n" + prompt + "\n</USER_REQUEST>"})
	for {
		answer, err := ask(ctx, c.messages)
		if err != nil {
			return err
		}
		reply := answer.Choices[0].Message
		c.add(object{"role": "assistant", "content": reply.Content}, object{
			"type": "PLANNER_RESPONSE", "content": reply.Content, "tool_calls": reply.ToolCalls,
			"input_tokens": answer.Usage.Input, "output_tokens": answer.Usage.Output,
		})
		if len(reply.ToolCalls) == 0 {
			return nil
		}
		var call struct{ Command string }
		must(json.Unmarshal([]byte(reply.ToolCalls[0].Function.Arguments), &call))
		output, _ := exec.CommandContext(ctx, "sh", "-c", call.Command).CombinedOutput()
		c.add(object{"role": "tool", "content": string(output)}, object{"type": "GENERIC", "content": string(output)})
	}
}

var statusNames = map[int]string{
	http.StatusTooManyRequests: "RESOURCE_EXHAUSTED",
	http.StatusUnauthorized:    "UNAUTHENTICATED",
}

func ask(ctx context.Context, messages []object) (a answer, err error) {
	body := bytes.NewReader(encode(object{"model": *model, "messages": messages, "tools": tools}))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost,
		os.Getenv("AGY_STANDIN_MODEL")+"/v1/chat/completions", body)
	must(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return a, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return a, fmt.Errorf("%s (code %d)", cmp.Or(statusNames[response.StatusCode], "UNKNOWN"), response.StatusCode)
	}
	return a, json.NewDecoder(response.Body).Decode(&a)
}
