se_add_test(RearrangingTests GPU LIBRARIES se_array_test_support SOURCES
  BehaviourTest.cpp
  CostTest.cpp
  PropertyTest.cpp)
