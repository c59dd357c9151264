// Package resident lowers what a program that runs for months keeps in memory once its start is over.
package resident
