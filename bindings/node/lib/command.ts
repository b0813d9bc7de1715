#!/usr/bin/env node
import { addon } from "./addon.js";

process.exitCode = addon.command(["gixedit", ...process.argv.slice(2)]);
