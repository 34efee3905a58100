import "./authoring.js";
import "./teaching.js";
import "./controller.js";
import "./entity.js";
import "./hits.js";
import "./labels.js";
import "./routine.js";
import { keepPolling } from "./exercise.js";
import { returnToPlace } from "./bookmark.js";

keepPolling(returnToPlace);
