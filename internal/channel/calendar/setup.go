package calendar

import "superagent/internal/channel"

// setups are what `init` and the panel ask.
var setups = []channel.Setup{{
	Questions: []channel.Question{
		{Key: "ics_url_env", Words: "The address of a feed that every member may see", Variable: "CALENDAR_URL"},
	},
}, {
	Name:     "caldav",
	Personal: true,
	Questions: []channel.Question{
		{Key: "caldav_url", Words: "The address of your own calendar or its server"},
		{Key: "user", Words: "Your user name there"},
		{Key: "password_env", Words: "Its password", Variable: "DAV_PASSWORD"},
		{Key: "calendar", Words: "Which calendar, if the account has several"},
	},
}}
