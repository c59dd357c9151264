package setup

import (
	"slices"
	"strings"

	"superagent/internal/config"
	"superagent/internal/model"
)

const keySuffix = "_API_KEY"

// providers lists the names that a person picks from.
func providers() (names []string) {
	for _, variable := range model.KeyVariables() {
		names = append(names, strings.ToLower(strings.TrimSuffix(variable, keySuffix)))
	}
	slices.Sort(names)
	return append(names, "other")
}

func (w *Wizard) models(provider string, keys map[string]string) string {
	variable := strings.ToUpper(provider) + keySuffix
	light, strong, known := model.Defaults(w.Kinds.Models,
		func(name string) string { return map[string]string{variable: "set"}[name] })
	if known {
		w.secret("API key", variable, keys)
	} else {
		light = model.Spec{
			API: model.API(w.choose(askProtocol.Words, w.Kinds.Models.Names(), "openai")),
			URL: w.ask(askModelURL.Words, ""),
		}
		if w.secret(askModelKey.Words, askModelKey.Variable, keys) {
			light.KeyEnv = askModelKey.Variable
		}
		strong = light
	}
	if w.needs != "" {
		w.secret(w.needs+", if this key needs it", w.needs, keys)
	}
	light.Name = w.ask(askLight.Words, light.Name)
	if !known {
		strong.Name = light.Name
	}
	strong.Name = w.ask(askStrong.Words, strong.Name)
	return writeModels(config.Models{Router: &light, Worker: &strong})
}

func writeModels(m config.Models) (text string) {
	for _, e := range modelEntries(m) {
		text += "  " + e.flow() + "\n"
	}
	return text
}
