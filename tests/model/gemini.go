package model

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"
)

// gemini is Google's generateContent API. The method at the end of the path says whether the answer is streamed.
type gemini struct{}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text         string
		FunctionCall *struct {
			Name string
			Args json.RawMessage
		}
		FunctionResponse *struct {
			Response struct{ Output, Error string }
		}
	}
}

func (gemini) parse(request *Request) error {
	var body struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct {
			FunctionDeclarations []struct {
				Name                 string
				ParametersJSONSchema Schema
			}
		}
	}
	if err := json.Unmarshal(request.Body, &body); err != nil {
		return err
	}
	for _, group := range body.Tools {
		for _, tool := range group.FunctionDeclarations {
			request.Tools = append(request.Tools, Tool{tool.Name, tool.ParametersJSONSchema})
		}
	}
	for _, part := range body.SystemInstruction.Parts {
		request.add("system", part.Text)
	}
	for _, message := range body.Contents {
		message.addTo(request)
	}
	request.Model, _ = geminiMethod(request.Path)
	request.Side = len(request.Tools) == 0
	return nil
}

func (c geminiContent) addTo(request *Request) {
	for _, part := range c.Parts {
		switch {
		case part.FunctionCall != nil:
			request.add(string(Assistant), part.FunctionCall.Name+" "+string(part.FunctionCall.Args))
		case part.FunctionResponse != nil:
			request.add(string(ToolResult), part.FunctionResponse.Response.Output+part.FunctionResponse.Response.Error)
		case c.Role == "model":
			request.add(string(Assistant), part.Text)
		default:
			request.add(string(User), part.Text)
		}
	}
}

// geminiMethod splits a path such as /v1beta/models/MODEL:METHOD.
func geminiMethod(urlPath string) (model, method string) {
	model, method, _ = strings.Cut(path.Base(urlPath), ":")
	return model, method
}

func (gemini) send(w http.ResponseWriter, request Request, answer answer) {
	part := object{"text": answer.text}
	if call := answer.call; call != nil {
		part = object{"functionCall": object{"id": "call_" + answer.id, "name": call.Name, "args": call.Arguments}}
	}
	usage := answer.usage
	response := object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": usage.Input + usage.Cached, "cachedContentTokenCount": usage.Cached,
			"candidatesTokenCount": usage.Output, "totalTokenCount": usage.Total(),
		},
	}
	if _, method := geminiMethod(request.Path); method == "streamGenerateContent" {
		sendEvents(w, response)
	} else {
		sendJSON(w, http.StatusOK, response)
	}
}

func (gemini) failure(reply Reply) object {
	status := reply.Status
	return object{"error": object{"code": status, "message": http.StatusText(status)}}
}
