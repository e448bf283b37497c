// Package team tests the team file and the commands around it: up, down and doctor.
package team
