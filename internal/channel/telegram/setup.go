package telegram

import "superagent/internal/channel"

// setups are what `init` and the panel ask.
var setups = []channel.Setup{{
	Questions: []channel.Question{
		{Key: "token_env", Words: "The bot's token, from @BotFather", Variable: "TELEGRAM_TOKEN"},
		channel.AskAPIURL,
	},
}}
