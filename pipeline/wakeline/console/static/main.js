import "./authoring.js";
import "./controller.js";
import "./entity.js";
import "./labels.js";
import { keepPolling } from "./exercise.js";

keepPolling();
