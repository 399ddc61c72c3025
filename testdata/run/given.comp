#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int divisor = 1;
layout(constant_id = 2) const int shared_words = 1;
layout(push_constant) uniform Push { int bias; };
layout(binding = 0) buffer Values { float scale; int values[]; };
shared int staged[shared_words];
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i == 0) staged[bias & 1] = 0;
  values[i] = values[i] / divisor * int(scale) + bias + values.length();
}
