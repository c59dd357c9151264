package slack

import "superagent/internal/channel"

// setups are what `init` and the panel ask.
var setups = []channel.Setup{{
	Questions: []channel.Question{
		{Key: "token_env", Words: "The bot token (xoxb-…)", Variable: "SLACK_BOT_TOKEN"},
		{Key: "app_token_env", Words: "An app-level token (xapp-…) with connections:write", Variable: "SLACK_APP_TOKEN"},
		channel.AskAPIURL,
	},
}}
