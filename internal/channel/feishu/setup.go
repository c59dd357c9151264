package feishu

import "superagent/internal/channel"

// setups are what `init` and the panel ask.
var setups = []channel.Setup{{
	Questions: []channel.Question{
		{Key: "app_id", Words: "The App ID"},
		{Key: "app_secret_env", Words: "The App Secret", Variable: "FEISHU_APP_SECRET"},
		channel.AskAPIURL,
	},
}}
