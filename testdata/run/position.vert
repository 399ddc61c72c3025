#version 450
// A stage that the runner refuses.
void main() { gl_Position = vec4(0.0); }
