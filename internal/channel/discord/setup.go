package discord

import "superagent/internal/channel"

// setups are what `init` and the panel ask.
var setups = []channel.Setup{{
	Questions: []channel.Question{
		{Key: "token_env", Words: "The bot's token", Variable: "DISCORD_TOKEN"},
		channel.AskAPIURL,
	},
}}
